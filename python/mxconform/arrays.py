"""Operands as NumPy views of the harness's memory."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mxconform import abi
from mxconform.operands import Operand


class Arrays:
    array_type: type = np.ndarray
    device_count = 0
    batch = 1 << 16  # bench/python_sweep.py

    def __init__(self) -> None:
        self.facts = {"numpy": np.__version__}

    def show(
        self, operands: list[tuple[Operand, abi.Tensor]]
    ) -> tuple[list[Any], Callable[[], None]]:
        return [_view(*operand) for operand in operands], lambda: None

    def store(self, output: NDArray[Any], result: NDArray[Any]) -> None:
        output[...] = result.view(output.dtype)


def _view(operand: Operand, tensor: abi.Tensor) -> NDArray[Any]:
    name = operand.type_name(tensor)
    dtype = np.dtype("uint16" if name == "bfloat16" else name)  # NumPy has no bfloat16
    shape, strides = operand.geometry(tensor)
    return np.ndarray(
        shape,
        dtype,
        abi.memory(tensor.storage, tensor.storage_bytes),
        tensor.data - tensor.storage,
        [stride * dtype.itemsize for stride in strides],
    )
