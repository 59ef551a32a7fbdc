"""ml_dtypes: casts between NumPy's types and its own, and finfo."""

from functools import partial
from typing import Any

import ml_dtypes
import mxconform
import numpy as np
from numpy.typing import NDArray

# Its casts overflow to Inf, or else to NaN; formats that have neither saturate.
ELEMENTS: dict[str, tuple[Any, str]] = {
    "e4m3": (ml_dtypes.float8_e4m3fn, "ovf"),
    "e5m2": (ml_dtypes.float8_e5m2, "ovf"),
    "e2m3": (ml_dtypes.float6_e2m3fn, "sat"),
    "e3m2": (ml_dtypes.float6_e3m2fn, "sat"),
    "e2m1": (ml_dtypes.float4_e2m1fn, "sat"),
    "e8m0": (ml_dtypes.float8_e8m0fnu, "ovf:round=nearest"),
    "e4m3fnuz": (ml_dtypes.float8_e4m3fnuz, "ovf"),
    "e5m2fnuz": (ml_dtypes.float8_e5m2fnuz, "ovf"),
}
VALUES: dict[str, Any] = {
    "f64": np.float64,
    "f32": np.float32,
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
}


def encode(source: Any, element: Any, values: NDArray[Any]) -> Any:
    return values.view(source).astype(element).view(np.uint8)


def decode(element: Any, result: Any, codes: NDArray[np.uint8]) -> Any:
    return codes.view(element).astype(result)


def limits(element: Any) -> mxconform.Limits:
    info = ml_dtypes.finfo(element)
    return mxconform.Limits(
        bits=info.bits,
        exponent_bits=info.nexp,
        mantissa_bits=info.nmant,
        emax=info.maxexp - 1,
        emin=info.minexp,
        largest=info.max,
        lowest=info.min,
        smallest_normal=info.smallest_normal,
        smallest_subnormal=info.smallest_subnormal,
        epsilon=info.eps,
    )


np.seterr(all="ignore")  # NaN and overflow are given on purpose
adapter = mxconform.Adapter("ml-dtypes", ml_dtypes.__version__)
for name, (element, mode) in ELEMENTS.items():
    adapter.add(f"limits/{name}")(partial(limits, element))
    for value_name, value in VALUES.items():
        adapter.add(f"encode/{value_name}/{name}/{mode}")(partial(encode, value, element))
        adapter.add(f"decode/{name}/{value_name}")(partial(decode, element, value))
