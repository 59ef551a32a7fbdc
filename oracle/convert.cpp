#include "oracle/convert.hpp"

#include "oracle/exact.hpp"

namespace mxconform {
namespace {

bool rounds_toward_zero(const Exact& value, Rounding rounding) {
  return rounding == Rounding::kTowardZero ||
         rounding == (value.negative ? Rounding::kUpward : Rounding::kDownward);
}

bool is_tie(const Exact& value, const Format& format) {
  const Exact below = round_to_grid(value, format, Rounding::kTowardZero);
  return compare_magnitudes(value, below) != 0 &&
         compare_magnitudes(value - below, round_away(value, format) - value) == 0;
}

Bits largest_with_sign(bool negative, const Format& format) {
  return code_of(negative ? -largest(format) : largest(format), format);
}

const Choice& nan_choice(bool negative) {
  return negative ? choice::kNegativeNanCode : choice::kNanCode;
}

// OFP8 5.2.1: NaN gives a NaN. MX 5.3.2 to 5.3.4: without one, the result is open.
Permitted encode_nan(bool negative, const Format& format) {
  Permitted result(format, *format.conversion_clause);
  if (format.has_nan()) return result.add_nan().open(nan_choice(negative));
  return result.add_everything().open(negative ? choice::kFromNegativeNan : choice::kFromNan);
}

// OFP8 5.2.1 Table 3, and the saturation of MX 5.3.2 to 5.3.4.
Permitted overflow(const Exact& value, const Format& format, Overflow mode, Rounding rounding) {
  Permitted result(format, *format.conversion_clause);
  if (format.encoding == Encoding::kTwosComplement && value.negative) {
    return result.add(largest_with_sign(true, format))
        .add(format.sign_bit())
        .open(&format == &kInt8 ? choice::kInt8Lowest : choice::kLowestInteger);
  }
  if (mode == Overflow::kSaturate) return result.add(largest_with_sign(value.negative, format));

  if (format.has_infinity()) {
    result.add(code_of(Exact::infinity(value.negative), format));
  } else {
    result.add_nan().open(nan_choice(value.negative));
  }
  if (value.is_finite() && rounds_toward_zero(value, rounding)) {
    result.add(largest_with_sign(value.negative, format)).open(choice::kDirectedOverflow);
  }
  return result;
}

// MX 5.4.1 defines no conversion. In range it is the declared rounding; out of range, libraries
// give the nearer end or NaN.
Permitted encode_scale(const Exact& value, const Format& format, Overflow mode, Rounding rounding) {
  Permitted result(format, *format.conversion_clause);
  if (value.is_nan()) return result.add_nan();
  // Code 1 is the smallest scale that float32 holds as a normal number.
  Permitted outside(format, clause::kE8m0Range);
  if (value.is_zero()) return outside.add(0).add(1).add_nan().open(choice::kE8m0Zero);
  if (value.negative) {
    // The sign may be ignored. How the magnitude rounds is judged on positive values.
    const Permitted as_positive = encode_scale(-value, format, mode, rounding);
    const Bits below = encode_scale(-value, format, mode, Rounding::kTowardZero).codes().front();
    outside.add(as_positive).add(below).add(std::min(below + 1, format.largest_code()));
    if (as_positive.is_tie()) outside.mark_tie();
    return outside.add(0).add_nan().open(choice::kE8m0Negative);
  }
  if (value.is_infinity())
    return outside.add(format.largest_code()).add_nan().open(choice::kE8m0Infinity);
  if (mode == Overflow::kOverflow) outside.add_nan();
  if (value.floor_log2() < format.emin()) return outside.add(0).add(1).open(choice::kE8m0Underflow);
  if (compare_magnitudes(value, largest(format)) > 0)
    return outside.add(format.largest_code()).open(choice::kE8m0Overflow);

  const bool to_nearest = rounding == Rounding::kNearest || rounding == Rounding::kTiesToEven ||
                          rounding == Rounding::kTiesAway;
  if (!to_nearest || !is_tie(value, format))
    return result.add(code_of(round_to_grid(value, format, rounding), format));
  const Bits below = code_of(round_to_grid(value, format, Rounding::kTowardZero), format);
  result.mark_tie();
  if (rounding == Rounding::kNearest)
    return result.add(below).add(below + 1).open(choice::kE8m0Tie);
  return result.add(rounding == Rounding::kTiesToEven && below % 2 == 0 ? below : below + 1);
}

Exact divisor_of(ScaleType type, Bits scale) {
  if (type == ScaleType::kFloat) return value_of(kF32, scale);
  const Bits exponent_field = (scale & kF32.magnitude_mask()) >> kF32.mantissa_bits;
  return value_of(kE8m0, type == ScaleType::kCode ? scale : exponent_field);
}

}  // namespace

// OFP8 5.2.1: round with no exponent limit, and only then test for overflow.
Permitted encode(const Exact& value, const Format& format, Overflow mode, Rounding rounding) {
  if (format.encoding == Encoding::kExponentOnly)
    return encode_scale(value, format, mode, rounding);
  if (value.is_nan()) return encode_nan(value.negative, format);
  if (format.encoding == Encoding::kUnsigned && value.negative) {
    // The sign may be dropped, before rounding or after it. What the magnitude gives comes first.
    Permitted result = encode(-value, format, mode, rounding);
    if (rounding == Rounding::kUpward || rounding == Rounding::kDownward)
      result.add(encode(-value, format, mode,
                        rounding == Rounding::kUpward ? Rounding::kDownward : Rounding::kUpward));
    if (format.has_nan()) result.add_nan();
    return result.add(0).open(choice::kUnsignedNegative);
  }
  if (rounding == Rounding::kStochastic) {
    const Rounding away = value.negative ? Rounding::kDownward : Rounding::kUpward;
    const Exact nearer_to_zero = round_to_grid(value, format, Rounding::kTowardZero);
    if (compare_magnitudes(nearer_to_zero, largest(format)) > 0)
      return encode(value, format, mode, away);
    return encode(value, format, mode, Rounding::kTowardZero)
        .add(encode(value, format, mode, away));
  }
  const Exact rounded = round_to_grid(value, format, rounding);
  if (compare_magnitudes(rounded, largest(format)) > 0)
    return overflow(value, format, mode, rounding);

  Permitted result(format, *format.conversion_clause);
  const Bits code = code_of(rounded, format);
  // Only OFP8 says that a zero keeps its sign; so does IEEE 754, whose specials others take over.
  if (rounded.is_zero() && format.has_minus_zero() && !format.has_nan())
    result.warn_on(code ^ format.sign_bit());
  const bool to_nearest = rounding == Rounding::kTiesToEven || rounding == Rounding::kTiesAway;
  if (to_nearest && compare_magnitudes(value, largest(format)) < 0 && is_tie(value, format))
    result.mark_tie();
  return result.add(code);
}

// MX 5.1.
Permitted widen(const Exact& value, const Format& result, const Clause& clause) {
  Permitted permitted(result, clause);
  if (value.is_nan()) return permitted.add_nan();
  if (value.is_infinity()) return permitted.add(code_of(value, result));
  const bool is_beyond_float32 = compare_magnitudes(value, largest(kF32)) > 0;
  if (is_beyond_float32 || compare_magnitudes(value, largest(result)) > 0) {
    permitted.add(largest_with_sign(value.negative, result));
    permitted.add(code_of(Exact::infinity(value.negative), result));
    if (!is_beyond_float32) return permitted.open(choice::kValueOverflow);
    return permitted.add_nan().under(clause::kHugeValue).open(choice::kBeyondFloat32);
  }
  const Exact below = round_to_grid(value, result, Rounding::kTowardZero);
  permitted.add(code_of(below, result));
  if (below.is_zero()) permitted.warn_on(code_of(-below, result));
  if (compare_magnitudes(below, value) == 0) return permitted;
  return permitted.add(code_of(round_away(value, result), result)).open(choice::kInexactValue);
}

Permitted encode_quotient(const Exact& value, const Exact& divisor, const Format& format,
                          Overflow mode, Rounding rounding) {
  const Exact quotient = value / divisor;
  if (!quotient.is_finite() || quotient.is_zero())
    return encode(quotient, format, mode, rounding).under(clause::kOtherConversion);
  const Exact error = quotient.times_power_of_two(kQuotientErrorExponent);
  return encode(quotient - error, format, mode, rounding)
      .add(encode(quotient + error, format, mode, rounding))
      .under(clause::kOtherConversion);
}

Conversion conversion_of(const Operation& operation, Bits scale) {
  if (operation.kind == Kind::kDecode) return {operation.a.element, operation.value};
  Conversion conversion{operation.value, operation.a.element, operation.overflow,
                        operation.rounding};
  if (operation.kind == Kind::kScaledEncode)
    conversion.divisor = code_of(divisor_of(operation.scale_type, scale), kF32);
  return conversion;
}

const Clause& clause_under_scale(const Conversion& conversion, const Clause* clause) {
  const bool divides = conversion.divisor.value_or(kFloatOne) != kFloatOne;
  return divides && clause->level == Level::kMust ? clause::kScaledConversion : *clause;
}

Permitted permitted(const Conversion& conversion, Bits input) {
  const Format& to = *conversion.to;
  const Exact value = value_of(*conversion.from, input);
  if (conversion.is_decode()) return widen(value, to, *conversion.from->encoding_clause);
  if (!conversion.divisor) return encode(value, to, conversion.overflow, conversion.rounding);

  const Exact divisor = value_of(kF32, *conversion.divisor);
  // MX 6.3 leaves the elements under a NaN scale open.
  if (divisor.is_nan()) return Permitted(to, *to.conversion_clause).add_everything();
  if (divisor.is_finite() && !divisor.is_zero() &&
      compare_magnitudes(divisor, Exact::power_of_two(divisor.floor_log2())) == 0) {
    return encode(value / divisor, to, conversion.overflow, conversion.rounding);
  }
  return encode_quotient(value, divisor, to, conversion.overflow, conversion.rounding);
}

std::optional<Odds> odds_of(const Conversion& conversion, Bits input) {
  const Format& to = *conversion.to;
  Exact value = value_of(*conversion.from, input);
  if (conversion.divisor) value = value / value_of(kF32, *conversion.divisor);
  if (value.negative && to.sign_bit() == 0) return std::nullopt;
  if (!value.is_finite() || compare_magnitudes(value, largest(to)) >= 0) return std::nullopt;
  const Exact below = round_to_grid(value, to, Rounding::kTowardZero);
  if (compare_magnitudes(value, below) == 0) return std::nullopt;
  const Exact above = round_away(value, to);
  const Exact chance =
      round_to_multiple((value - below) / (above - below), -Odds::kBits, Rounding::kTowardZero);
  return Odds{code_of(above, to), chance.significand.convert_to<std::uint64_t>()};
}

}  // namespace mxconform
