"""How operands are shown to a function: the interface of arrays.py and tensors.py."""

from collections.abc import Callable
from typing import Any, Protocol

from mxconform import abi
from mxconform.operands import Operand


class Backend(Protocol):
    array_type: type
    # As in adapter.h: 0 for code on the CPU.
    device_count: int
    # Values in a call of a long sweep, unless the operation says otherwise.
    batch: int
    facts: dict[str, str]

    def show(
        self, operands: list[tuple[Operand, abi.Tensor]]
    ) -> tuple[list[Any], Callable[[], None]]:
        """An array for each operand, and the function that hands them back to the harness."""

    def store(self, output: Any, result: Any) -> None:
        """Copies the bits of an array of the output's shape and item size."""
