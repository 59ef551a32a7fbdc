"""The user's own formats, as the program hands them to a target."""

from dataclasses import dataclass
from typing import Literal

from mxconform import abi

Sign = Literal["sign-magnitude", "unsigned", "twos-complement"]

_SIGNS: dict[int, Sign] = {
    abi.SIGN_MAGNITUDE: "sign-magnitude",
    abi.UNSIGNED: "unsigned",
    abi.TWOS_COMPLEMENT: "twos-complement",
}


@dataclass(frozen=True, kw_only=True)
class Format:
    """A format from `--formats FILE`. Exponent field 0 is subnormal."""

    name: str
    exponent_bits: int
    mantissa_bits: int
    bias: int
    sign: Sign
    nan_magnitudes: int  # so many of the top magnitudes are NaN
    has_infinity: bool  # the magnitude just below those is Inf
    minus_zero_is_nan: bool

    @property
    def bits(self) -> int:
        return self.exponent_bits + self.mantissa_bits + (self.sign != "unsigned")


def formats_in(request: abi.Request) -> dict[str, Format]:
    if request.abi_version < abi.REQUEST_WITH_FORMATS:
        return {}
    formats = (
        Format(
            name=given.name.decode(),
            exponent_bits=given.exponent_bits,
            mantissa_bits=given.mantissa_bits,
            bias=given.bias,
            sign=_SIGNS[given.sign],
            nan_magnitudes=given.nan_magnitudes,
            has_infinity=bool(given.has_infinity),
            minus_zero_is_nan=bool(given.minus_zero_is_nan),
        )
        for given in request.formats[: request.format_count]
    )
    return {own.name: own for own in formats}
