"""A NumPy adapter: mxconform run examples/python/numpy_casts.py

E5M2 is the top byte of a float16, so both conversions are a few operations on bits.
"""

import mxconform
import numpy as np
from numpy.typing import NDArray

adapter = mxconform.Adapter("numpy-casts", "1.0")


@adapter.add("encode/f16/e5m2/ovf")
def encode(values: NDArray[np.float16]) -> NDArray[np.uint8]:
    bits = values.view(np.uint16)
    odd = (bits >> 8) & 1
    rounded = (bits + 0x7F + odd) >> 8  # a carry out of the largest value gives Inf
    return np.where(np.isnan(values), 0x7F, rounded).astype(np.uint8)


@adapter.add("decode/e5m2/f16")
def decode(codes: NDArray[np.uint8]) -> NDArray[np.float16]:
    return (codes.astype(np.uint16) << 8).view(np.float16)
