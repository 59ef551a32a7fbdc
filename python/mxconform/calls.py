"""One call of a target's function: shows it the operands, and takes what it returns."""

import dataclasses
import inspect
import struct
from collections.abc import Callable
from typing import Any

from mxconform import abi
from mxconform.adapter import Limits
from mxconform.backend import Backend, Window
from mxconform.operands import Operands

# The types that may be returned for each type of output. All hold the same bits.
_ACCEPTED = {
    "uint8": ("uint8", "int8"),
    "float16": ("float16", "uint16"),
    "bfloat16": ("bfloat16", "uint16"),
    "float32": ("float32",),
    "float64": ("float64",),
}


class Misfit(Exception):
    """A function does not fit its operation. The message says how, and needs no traceback."""


class Caller:
    def __init__(
        self, operation: str, operands: Operands, function: Callable[..., Any], backend: Backend
    ) -> None:
        self._operation = operation
        self._operands = operands
        self._function = function
        self._backend = backend
        self._keywords = self._fit_parameters()
        self._placement = b""
        self._windows: list[Window] = []
        self._outputs: list[tuple[str, tuple[str, ...]]] = []  # names, and the types accepted

    def __call__(self, call: abi.Call) -> None:
        if not self._operands.inputs:
            self._store_limits(self._function(), call.outputs[0])
            return
        # A sweep makes the same call thousands of times, on new contents.
        if (placement := bytes(call)) != self._placement:
            self._place(call)
            self._placement = placement
        arrays = [window.open() for window in self._windows]
        arguments, out = arrays[: call.input_count], arrays[call.input_count :]
        offered = {"out": out[0] if len(out) == 1 else tuple(out), "length": call.length}
        returned = self._function(*arguments, **{key: offered[key] for key in self._keywords})
        self._backend.wait()
        if "out" not in self._keywords:
            for (name, types), output, result in zip(
                self._outputs, out, self._results(returned), strict=True
            ):
                self._check(name, types, output.shape, result)
                self._backend.store(output, result)
        for window in self._windows:
            window.close()

    def _place(self, call: abi.Call) -> None:
        inputs = list(zip(self._operands.inputs, call.inputs[: call.input_count], strict=True))
        outputs = list(zip(self._operands.outputs, call.outputs[: call.output_count], strict=True))
        self._windows = [self._backend.window(*operand) for operand in inputs + outputs]
        self._outputs = [
            (operand.name, _ACCEPTED[operand.type_name(tensor)]) for operand, tensor in outputs
        ]

    def _misfit(self, problem: str) -> Misfit:
        return Misfit(f"{self._operation}: {problem}")

    def _fit_parameters(self) -> list[str]:
        """The keywords that the function asks for."""
        try:
            signature = inspect.signature(self._function)
        except ValueError:  # compiled functions may have none
            return []
        keywords = [
            name
            for name, parameter in signature.parameters.items()
            if name in ("out", "length") and parameter.kind is parameter.KEYWORD_ONLY
        ]
        names = [operand.name for operand in self._operands.inputs]
        try:
            signature.bind(*names, **dict.fromkeys(keywords))
        except TypeError as error:
            raise self._misfit(
                f"the function must take ({', '.join(names)}): {error}. "
                "To get `out` or `length` too, put them after a *"
            ) from None
        return keywords

    def _results(self, returned: object) -> list[object]:
        results = list(returned) if isinstance(returned, tuple) else [returned]
        if returned is None or len(results) != len(self._outputs):
            names = [name for name, _ in self._outputs]
            got = "nothing" if returned is None else f"{len(results)} result(s)"
            raise self._misfit(
                f"the function returned {got}; return ({', '.join(names)}), "
                "or take a keyword-only `out` and fill it"
            )
        return results

    def _check(
        self, name: str, types: tuple[str, ...], shape: tuple[int, ...], result: Any
    ) -> None:
        """Converting or broadcasting a result here would hide the target's fault, or add one."""
        array_type = self._backend.array_type
        array: Any = result
        if not isinstance(result, array_type):
            wanted = f"{array_type.__module__}.{array_type.__name__}"
            problem = f"as {type(result).__name__}; return a {wanted}"
        elif (got := self._backend.type_name(array)) not in types:
            problem = (
                f"of type {got}; return {' or '.join(types)} "
                "(`view` keeps the bits of an array, `astype` and `to` its values)"
            )
        elif array.shape != shape:
            problem = f"of shape {tuple(array.shape)}; return the shape {tuple(shape)} here"
        else:
            return
        raise self._misfit(f"the function returned {name} {problem}")

    def _store_limits(self, limits: object, tensor: abi.Tensor) -> None:
        if not isinstance(limits, Limits):
            raise self._misfit(
                f"the function returned {type(limits).__name__}; return a mxconform.Limits"
            )
        values = [float(getattr(limits, field.name)) for field in dataclasses.fields(limits)]
        struct.pack_into(
            f"{len(values)}d", abi.memory(tensor.data, 8 * tensor.rows * tensor.columns), 0, *values
        )
