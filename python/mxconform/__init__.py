"""Offers a Python implementation to mxconform. docs/python.md is the manual."""

from mxconform.adapter import Adapter, Limits, Unavailable

__all__ = ["Adapter", "Limits", "Unavailable"]
