"""An adapter for mxconform.

Put your own code in place of these FP4 conversions, and name each operation after what it claims
to do. The manual's operations.md lists the names, and python.md what each function takes.
"""

import mxconform
import numpy as np
from numpy.typing import NDArray

adapter = mxconform.Adapter("my-lib", "0.1")

MAGNITUDES = np.array([0, 0.5, 1, 1.5, 2, 3, 4, 6], np.float32)
MIDPOINTS = (MAGNITUDES[:-1] + MAGNITUDES[1:]) / 2


@adapter.add("encode/f32/e2m1/sat")
def encode(values: NDArray[np.float32]) -> NDArray[np.uint8]:
    sizes = np.abs(values)
    codes: NDArray[np.uint8] = np.signbit(values) * np.uint8(8)
    for below, midpoint in enumerate(MIDPOINTS):
        codes += sizes >= midpoint if below % 2 else sizes > midpoint  # a tie goes to the even code
    return codes


@adapter.add("decode/e2m1/f32")
def decode(codes: NDArray[np.uint8]) -> NDArray[np.float32]:
    return np.concatenate([MAGNITUDES, -MAGNITUDES])[codes]
