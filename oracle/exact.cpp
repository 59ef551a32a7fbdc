#include "oracle/exact.hpp"

#include <algorithm>

namespace mxconform {
namespace {

// The significand over a lower or equal exponent.
Integer aligned(const Exact& value, int exponent) {
  return value.significand << (value.exponent - exponent);
}

int grid_exponent(const Exact& value, const Format& format) {
  return std::max(value.floor_log2(), format.emin()) - format.mantissa_bits;
}

}  // namespace

int Exact::floor_log2() const { return static_cast<int>(msb(significand)) + exponent; }

Exact operator-(const Exact& value) {
  return {!value.negative, value.significand, value.exponent, value.number_class};
}

Exact operator+(const Exact& left, const Exact& right) {
  if (left.is_nan() || right.is_nan()) return Exact::nan();
  if (left.is_infinity())
    return right.is_infinity() && left.negative != right.negative ? Exact::nan() : left;
  if (right.is_infinity()) return right;
  if (left.is_zero() != right.is_zero()) return left.is_zero() ? right : left;
  const int exponent = std::min(left.exponent, right.exponent);
  const Integer first = aligned(left, exponent);
  const Integer second = aligned(right, exponent);
  if (left.negative == right.negative) return {left.negative, first + second, exponent};
  if (first == second) return {};
  return first > second ? Exact{left.negative, first - second, exponent}
                        : Exact{right.negative, second - first, exponent};
}

Exact operator-(const Exact& left, const Exact& right) { return left + -right; }

Exact operator*(const Exact& left, const Exact& right) {
  const bool negative = left.negative != right.negative;
  if (left.is_nan() || right.is_nan()) return Exact::nan();
  if (left.is_infinity() || right.is_infinity()) {
    return left.is_zero() || right.is_zero() ? Exact::nan() : Exact::infinity(negative);
  }
  const int exponent = left.exponent + right.exponent;
  if (right.significand == 1) return {negative, left.significand, exponent};  // as most scales are
  return {negative, left.significand * right.significand, exponent};
}

Exact operator/(const Exact& left, const Exact& right) {
  const bool negative = left.negative != right.negative;
  if (left.is_nan() || right.is_nan()) return Exact::nan(left.negative);
  if (right.is_infinity()) return left.is_infinity() ? Exact::nan() : Exact{negative};
  if (left.is_infinity()) return Exact::infinity(negative);
  if (right.is_zero()) return left.is_zero() ? Exact::nan() : Exact::infinity(negative);
  const int extra = 128 + static_cast<int>(msb(right.significand));
  Integer quotient;
  Integer remainder;
  divide_qr(left.significand << extra, right.significand, quotient, remainder);
  return {negative, 2 * quotient + (remainder.is_zero() ? 0 : 1),
          left.exponent - right.exponent - extra - 1};
}

int compare_magnitudes(const Exact& left, const Exact& right) {
  if (left.is_infinity() || right.is_infinity())
    return int{left.is_infinity()} - int{right.is_infinity()};
  if (left.is_zero() || right.is_zero()) return int{right.is_zero()} - int{left.is_zero()};
  if (left.floor_log2() != right.floor_log2()) return left.floor_log2() - right.floor_log2();
  const int exponent = std::min(left.exponent, right.exponent);
  return aligned(left, exponent).compare(aligned(right, exponent));
}

// MX 5.3, 5.3.4 and 5.4.1.
Exact value_of(const Format& format, Bits code) {
  const bool negative = format.is_negative(code);
  if (format.is_nan(code)) return Exact::nan(negative);
  if (format.is_infinity(code)) return Exact::infinity(negative);
  if (format.encoding == Encoding::kExponentOnly)
    return Exact::power_of_two(static_cast<int>(code) - format.bias);
  if (format.encoding == Encoding::kTwosComplement) {
    return {negative, negative ? format.last_code() + 1 - code : code,
            format.emin() - format.mantissa_bits};
  }
  const int field = static_cast<int>((code & format.magnitude_mask()) >> format.mantissa_bits);
  const Bits mantissa = code & format.mantissa_mask();
  if (field == 0) return {negative, mantissa, format.emin() - format.mantissa_bits};
  return {negative, mantissa + format.mantissa_mask() + 1,
          field - format.bias - format.mantissa_bits};
}

Exact largest(const Format& format) { return value_of(format, format.largest_code()); }

bool is_subnormal(const Exact& value, const Format& format) {
  return value.is_finite() && !value.is_zero() && value.floor_log2() < format.emin();
}

Exact round_to_multiple(const Exact& value, int exponent, Rounding rounding) {
  if (!value.is_finite()) return value;
  if (value.exponent >= exponent) return {value.negative, aligned(value, exponent), exponent};
  const int dropped = exponent - value.exponent;
  const Integer below = value.significand >> dropped;
  const Integer remainder = value.significand - (below << dropped);
  if (remainder.is_zero()) return {value.negative, below, exponent};

  const int against_half = remainder.compare(Integer(1) << (dropped - 1));
  bool away = false;
  switch (rounding) {
    case Rounding::kTowardZero:
      break;
    case Rounding::kUpward:
    case Rounding::kDownward:
      away = value.negative == (rounding == Rounding::kDownward);
      break;
    case Rounding::kTiesAway:
      away = against_half >= 0;
      break;
    default:
      away = against_half > 0 || (against_half == 0 && bit_test(below, 0));
  }
  return {value.negative, away ? below + 1 : below, exponent};
}

Exact round_to_grid(const Exact& value, const Format& format, Rounding rounding) {
  if (!value.is_finite() || value.is_zero()) return value;
  return round_to_multiple(value, grid_exponent(value, format), rounding);
}

Exact round_away(const Exact& value, const Format& format) {
  return round_to_grid(value, format, value.negative ? Rounding::kDownward : Rounding::kUpward);
}

Bits code_of(const Exact& value, const Format& format) {
  const Bits sign = value.negative ? format.sign_bit() : 0;
  if (value.is_nan()) return format.nan_code();
  if (value.is_infinity()) return sign | format.infinity_code();
  if (value.is_zero()) return format.has_minus_zero() ? sign : 0;
  if (format.encoding == Encoding::kExponentOnly) return value.floor_log2() + format.bias;

  const int exponent = grid_exponent(value, format);
  const auto steps =
      round_to_multiple(value, exponent, Rounding::kTowardZero).significand.convert_to<Bits>();
  const Bits binades_above_lowest = exponent + format.mantissa_bits - format.emin();
  // A normal value's leading bit adds the last 1 to the exponent field.
  const Bits magnitude = (binades_above_lowest << format.mantissa_bits) + steps;
  if (format.encoding == Encoding::kTwosComplement && value.negative)
    return format.last_code() + 1 - magnitude;
  return sign | magnitude;
}

Bits nearest_code(const Exact& value, const Format& format) {
  const Exact rounded = round_to_grid(value, format, Rounding::kTiesToEven);
  const bool overflows = !rounded.is_nan() && compare_magnitudes(rounded, largest(format)) > 0;
  return code_of(overflows ? Exact::infinity(value.negative) : rounded, format);
}

}  // namespace mxconform
