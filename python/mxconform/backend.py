"""How operands are shown to a function: the interface of arrays.py and tensors.py."""

from typing import Any, Protocol

from mxconform import abi
from mxconform.operands import Operand


class Window(Protocol):
    """One operand's place in memory. It serves every call that has the operand there."""

    def open(self) -> Any:
        """The operand as a new array object, so that a function may reshape it in place."""

    def close(self) -> None:
        """Hands what was written back to the harness."""


class Backend(Protocol):
    array_type: type
    # As in adapter.h: 0 for code on the CPU.
    device_count: int
    # Values in a call of a long sweep, unless the operation says otherwise.
    batch: int
    facts: dict[str, str]

    def window(self, operand: Operand, tensor: abi.Tensor) -> Window: ...

    def wait(self) -> None:
        """Returns when the work that a function started has ended."""

    def store(self, output: Any, result: Any) -> None:
        """Copies the bits of an array of the output's shape and item size."""

    def type_name(self, array: Any) -> str: ...
