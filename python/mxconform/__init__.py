"""Offers a Python implementation to mxconform. docs/python.md is the manual."""

from mxconform.adapter import Adapter, Limits, Unavailable
from mxconform.formats import Format

__all__ = ["Adapter", "Format", "Limits", "Unavailable"]
