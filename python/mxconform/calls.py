"""One call of a target's function: shows it the operands, and takes what it returns."""

import dataclasses
import inspect
import struct
from collections.abc import Callable
from typing import Any

from mxconform import abi
from mxconform.adapter import Limits
from mxconform.backend import Backend
from mxconform.operands import Operand, Operands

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

    def __call__(self, call: abi.Call) -> None:
        if not self._operands.inputs:
            self._store_limits(self._function(), call.outputs[0])
            return
        inputs = list(zip(self._operands.inputs, call.inputs[: call.input_count], strict=True))
        outputs = list(zip(self._operands.outputs, call.outputs[: call.output_count], strict=True))
        views, hand_back = self._backend.show(inputs + outputs)
        arguments, out = views[: len(inputs)], views[len(inputs) :]
        offered = {"out": out[0] if len(out) == 1 else tuple(out), "length": call.length}
        returned = self._function(*arguments, **{key: offered[key] for key in self._keywords})
        if "out" not in self._keywords:
            for output, view, result in zip(outputs, out, self._results(returned), strict=True):
                self._check(*output, result)
                self._backend.store(view, result)
        hand_back()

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
        names = [operand.name for operand in self._operands.outputs]
        if returned is None or len(results) != len(names):
            got = "nothing" if returned is None else f"{len(results)} result(s)"
            raise self._misfit(
                f"the function returned {got}; return ({', '.join(names)}), "
                "or take a keyword-only `out` and fill it"
            )
        return results

    def _check(self, operand: Operand, tensor: abi.Tensor, result: Any) -> None:
        """Converting or broadcasting a result here would hide the target's fault, or add one."""
        subject = f"the function returned {operand.name}"
        array_type = self._backend.array_type
        if not isinstance(result, array_type):
            wanted = f"{array_type.__module__}.{array_type.__name__}"
            raise self._misfit(f"{subject} as {type(result).__name__}; return a {wanted}")
        array: Any = result
        accepted = _ACCEPTED[operand.type_name(tensor)]
        got = str(array.dtype).removeprefix("torch.")
        if got not in accepted:
            raise self._misfit(
                f"{subject} of type {got}; return {' or '.join(accepted)} "
                "(`view` keeps the bits of an array, `astype` and `to` its values)"
            )
        shape, _ = operand.geometry(tensor)
        if array.shape != shape:
            raise self._misfit(
                f"{subject} of shape {tuple(array.shape)}; return the shape {shape} for this call"
            )

    def _store_limits(self, limits: object, tensor: abi.Tensor) -> None:
        if not isinstance(limits, Limits):
            raise self._misfit(
                f"the function returned {type(limits).__name__}; return a mxconform.Limits"
            )
        values = [float(getattr(limits, field.name)) for field in dataclasses.fields(limits)]
        struct.pack_into(
            f"{len(values)}d", abi.memory(tensor.data, 8 * tensor.rows * tensor.columns), 0, *values
        )
