"""Operands as NumPy views of the harness's memory."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mxconform import abi
from mxconform.operands import Operand

_dtype_name = cache(str)  # NumPy spells a type slowly


class View:
    def __init__(self, operand: Operand, tensor: abi.Tensor) -> None:
        name = operand.type_name(tensor)
        dtype = np.dtype("uint16" if name == "bfloat16" else name)  # NumPy has no bfloat16
        shape, strides = operand.geometry(tensor)
        self._array: NDArray[Any] = np.ndarray(
            shape,
            dtype,
            abi.memory(tensor.storage, tensor.storage_bytes),
            tensor.data - tensor.storage,
            [stride * dtype.itemsize for stride in strides],
        )

    def open(self) -> NDArray[Any]:
        return self._array.view()

    def close(self) -> None:
        pass


class Arrays:
    array_type: type = np.ndarray
    device_count = 0
    batch = 1 << 16  # docs/speed.md

    def __init__(self) -> None:
        self.facts = {"numpy": np.__version__}

    def window(self, operand: Operand, tensor: abi.Tensor) -> View:
        return View(operand, tensor)

    def wait(self) -> None:
        pass

    def store(self, output: NDArray[Any], result: NDArray[Any]) -> None:
        output[...] = result.view(output.dtype)

    def type_name(self, array: NDArray[Any]) -> str:
        return _dtype_name(array.dtype)
