"""Works out expected results with gfloat, and prints the CPU seconds: with_gfloat.py WORK COUNT."""

import sys
import time

import gfloat
import numpy as np
from gfloat import formats

BATCH = 1 << 14  # its fastest


def encode(count: int) -> None:
    """Float32 inputs, evenly spread over all bit patterns, to E4M3."""
    element = formats.format_info_ocp_e4m3
    inputs = np.arange(0, 1 << 32, (1 << 32) // count).astype(np.uint32).view(np.float32)
    for values in np.array_split(inputs, max(count // BATCH, 1)):
        gfloat.encode_ndarray(element, gfloat.round_ndarray(element, values, sat=True))


def quantize(count: int) -> None:
    """Blocks to MXFP4. Its array functions are far faster than its quantize_block."""
    element = formats.format_info_ocp_e2m1
    blocks = np.random.default_rng(1).standard_normal((count, 32))
    for values in np.array_split(blocks, max(32 * count // BATCH, 1)):
        scales = np.array([[gfloat.compute_scale_amax(element.emax, row)] for row in values])
        gfloat.encode_ndarray(element, gfloat.round_ndarray(element, values / scales, sat=True))


if __name__ == "__main__":
    np.seterr(all="ignore")
    start = time.process_time()
    {"encode": encode, "quantize": quantize}[sys.argv[1]](int(sys.argv[2]))
    print(time.process_time() - start)
