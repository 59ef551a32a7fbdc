"""gfloat: its array functions for elements, and its block functions, which work value by value."""

from functools import partial
from importlib.metadata import version
from typing import Any

import gfloat
import mxconform
import numpy as np
from gfloat import BlockFormatInfo, FormatInfo, RoundMode, formats
from numpy.typing import NDArray

Codes = NDArray[np.uint8]

BLOCKS = {
    "e4m3": formats.format_info_mxfp8_e4m3,
    "e5m2": formats.format_info_mxfp8_e5m2,
    "e2m3": formats.format_info_mxfp6_e2m3,
    "e3m2": formats.format_info_mxfp6_e3m2,
    "e2m1": formats.format_info_mxfp4_e2m1,
    "int8": formats.format_info_mxint8,
}
OTHER_ROUNDINGS = {
    "ties-away": RoundMode.TiesToAway,
    "toward-zero": RoundMode.TowardZero,
    "upward": RoundMode.TowardPositive,
    "downward": RoundMode.TowardNegative,
}
RANDOM_BITS = 16


def without_refused(element: FormatInfo, values: NDArray[Any]) -> NDArray[Any]:
    """See the fact "nan"."""
    return values if element.num_nans else np.where(np.isnan(values), 0, values)


def encode(
    element: FormatInfo,
    rounding: RoundMode,
    saturate: bool,
    values: NDArray[Any],
    random: NDArray[np.uint32] | None = None,
) -> Codes:
    values = without_refused(element, values)
    if random is None:
        rounded = gfloat.round_ndarray(element, values, rounding, saturate)
    else:
        bits = random >> (32 - RANDOM_BITS)
        rounded = gfloat.round_ndarray(element, values, rounding, saturate, bits, RANDOM_BITS)
    codes: Codes = gfloat.encode_ndarray(element, rounded).astype(np.uint8)
    return codes


def decode(element: FormatInfo, codes: Codes) -> Any:
    return gfloat.decode_ndarray(element, codes.astype(np.int64))


def limits(element: FormatInfo) -> mxconform.Limits:
    # INT8 is an all-subnormal float to gfloat, and only its range means the same to us.
    if element.is_twos_complement:
        return mxconform.Limits(bits=element.bits, largest=element.max, lowest=element.min)
    return mxconform.Limits(
        bits=element.bits,
        exponent_bits=element.expBits,
        mantissa_bits=element.tSignificandBits,
        bias=element.bias,
        emax=element.emax,
        largest=element.max,
        lowest=element.min,
        smallest_normal=element.smallest_normal,
        smallest_subnormal=element.smallest_subnormal if element.has_subnormals else np.nan,
        epsilon=element.eps,
        largest_code=element.code_of_max,
        nan_code=element.code_of_nan if element.num_nans else np.nan,
        infinity_code=element.code_of_posinf if element.num_posinfs else np.nan,
        has_nan=element.num_nans > 0,
        has_infinity=element.num_infs > 0,
    )


def quantize(block: BlockFormatInfo, values: NDArray[Any]) -> tuple[Codes, Codes]:
    scales = np.array([[gfloat.compute_scale_amax(block.etype.emax, row)] for row in values])
    codes = encode(block.etype, RoundMode.TiesToEven, True, values / scales)
    return gfloat.encode_ndarray(block.stype, scales).astype(np.uint8), codes


def encode_blocks(
    block: BlockFormatInfo, values: NDArray[Any], *, out: tuple[Codes, Codes]
) -> None:
    """The steps of gfloat.quantize_block, which does not return the codes."""
    for row, scales, codes in zip(values, *out, strict=True):
        scale = gfloat.compute_scale_amax(block.etype.emax, row)
        scaled = without_refused(block.etype, row / scale)
        scales[0], *codes[:] = gfloat.encode_block(block, float(scale), scaled.tolist())


def dequantize(block: BlockFormatInfo, scales: Codes, codes: Codes) -> NDArray[np.float32]:
    rows = np.hstack([scales, codes]).tolist()
    return np.array([list(gfloat.decode_block(block, row)) for row in rows], np.float32)


np.seterr(all="ignore")  # NaN and overflow are given on purpose
adapter = mxconform.Adapter("gfloat", version("gfloat"))
# MX leaves this conversion open, and an exception would take the rest of its batch with it.
adapter.fact("nan", "gfloat raises if NaN meets FP6, FP4 or INT8, so it is given 0 in its place")

add_block = partial(adapter.add, length=(32, 32))
adapter.add("limits/e8m0")(partial(limits, formats.format_info_ocp_e8m0))
adapter.add("decode/e8m0/f64")(partial(decode, formats.format_info_ocp_e8m0))
for name, block in BLOCKS.items():
    element = block.etype
    adapter.add(f"limits/{name}")(partial(limits, element))
    adapter.add(f"decode/{name}/f64")(partial(decode, element))
    for mode in ("sat", "ovf") if element.num_nans else ("sat",):
        for source in ("f64", "f32", "f16"):
            to_even = partial(encode, element, RoundMode.TiesToEven, mode == "sat")
            adapter.add(f"encode/{source}/{name}/{mode}")(to_even)
    add_block(f"quantize/f32/{name}/floor")(partial(quantize, block))
    add_block(f"dequantize/{name}/f32")(partial(dequantize, block))

# This takes 14 microseconds a value, and is one function for every format.
add_block("quantize/f32/e2m1/floor:as=encode-block")(partial(encode_blocks, BLOCKS["e2m1"]))

# One function rounds to every format, so two of them stand for the rest.
for name, mode in (("e5m2", "ovf"), ("e2m1", "sat")):
    stochastic = {f"stochastic:random-bits={RANDOM_BITS}": RoundMode.Stochastic}
    for option, rounding in (OTHER_ROUNDINGS | stochastic).items():
        function = partial(encode, BLOCKS[name].etype, rounding, mode == "sat")
        adapter.add(f"encode/f32/{name}/{mode}:round={option}")(function)
