#include "number.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace reference {
namespace {

int width_of(u128 value) {
  const auto high = static_cast<u64>(value >> 64);
  return high != 0 ? 128 - std::countl_zero(high) : 64 - std::countl_zero(static_cast<u64>(value));
}

bool truncates(Rounding rounding, bool negative) {
  return rounding == Rounding::kTowardZero || rounding == Rounding::kToOdd ||
         rounding == (negative ? Rounding::kUpward : Rounding::kDownward);
}

u64 in_units(const Number& number, int unit, Rounding rounding) {
  if (unit <= number.exponent) return number.significand << (number.exponent - unit);
  const int shift = std::min(unit - number.exponent, 127);
  const u64 kept = number.significand >> shift;
  const u128 half = u128{1} << (shift - 1);
  const u128 lost = number.significand & (2 * half - 1);
  if (lost == 0) return kept;
  if (rounding == Rounding::kTiesToEven) return kept + (lost + (kept & 1) > half);
  if (rounding == Rounding::kTiesAway) return kept + (lost >= half);
  if (rounding == Rounding::kToOdd) return kept | 1;
  return kept + !truncates(rounding, number.negative);
}

}  // namespace

int Number::floor_log2() const { return exponent + width_of(significand) - 1; }

i128 Number::count_of(int unit) const {
  if (significand == 0) return 0;
  const i128 count = unit <= exponent ? significand << (exponent - unit)
                                      : significand >> std::min(unit - exponent, 127);
  return negative ? -count : count;
}

Number operator/(const Number& a, const Number& b) {
  if (b.kind == Number::kNan) return b;
  if (b.kind == Number::kInfinite) return a * Number{.negative = b.negative};
  if (b.is_zero()) return a * Number::infinity(b.negative);
  const int shift = 125 - width_of(a.significand);
  const u128 dividend = a.significand << shift;
  return {dividend / b.significand | (dividend % b.significand != 0),
          a.exponent - shift - b.exponent, a.negative != b.negative, a.kind};
}

Number decode(u64 code, const Format& format) {
  if (format.is_e8m0()) {
    return code == format.nan_code ? Number::nan()
                                   : Number{1, static_cast<int>(code) - format.bias};
  }
  const int places = format.mantissa_bits;
  const bool negative = (code & format.sign_bit()) != 0;
  const u64 magnitude = code & format.magnitude_mask();
  if (format.sign == Sign::kTwosComplement) {
    return Number::of(i128{magnitude} - (code & format.sign_bit()), format.emin() - places);
  }
  if (format.sign == Sign::kNoMinusZero && negative && magnitude == 0) return Number::nan();
  if (magnitude > format.largest_code) {
    const bool infinite = format.has_infinity && magnitude == format.largest_code + 1;
    return infinite ? Number::infinity(negative) : Number::nan();
  }
  const u64 binades = std::max<u64>(magnitude >> places, 1) - 1;
  return {magnitude - (binades << places), format.emin() + static_cast<int>(binades) - places,
          negative};
}

u64 round_to(const Number& number, const Format& format, Rounding rounding) {
  if (number.kind == Number::kNan) return format.nan_code;
  const u64 sign = number.negative ? format.sign_bit() : 0;
  if (number.kind == Number::kInfinite) return sign | (format.largest_code + 1);
  if (number.is_zero()) return sign;
  const int binade = std::max(number.floor_log2(), format.emin());
  if (binade > format.emax()) {
    return sign | (format.largest_code + !truncates(rounding, number.negative));
  }
  const u64 below = static_cast<u64>(binade - format.emin()) << format.mantissa_bits;
  return sign | (below + in_units(number, binade - format.mantissa_bits, rounding));
}

void ExactSum::add(const Number& term) {
  if (term.is_zero()) return;
  if (!lone_.is_finite()) {
    const bool opposed = term.kind == Number::kInfinite && term.negative != lone_.negative;
    if (opposed || term.kind == Number::kNan) lone_ = Number::nan();
  } else if (!term.is_finite() || lone_.is_zero()) {
    lone_ = term;
  } else {
    spread(term);
  }
}

void ExactSum::spread(const Number& term) {
  const int place = term.exponent - kLowestExponent;
  const int offset = place % kDigitBits;
  const std::int64_t sign = term.negative ? -1 : 1;
  int index = place / kDigitBits;
  begin_ = std::min(begin_, index);
  digits_[index++] += sign * static_cast<u32>(term.significand << offset);
  for (u128 rest = term.significand >> (kDigitBits - offset); rest != 0; rest >>= kDigitBits) {
    digits_[index++] += sign * static_cast<u32>(rest);
  }
  end_ = std::max(end_, index + 1);  // one more digit takes the carries
}

// Multiplies by `sign` and settles the carries. The top digit keeps the sign, which is returned.
bool ExactSum::carry(int sign) {
  std::int64_t carried = 0;
  for (int index = begin_; index < end_; ++index) {
    const std::int64_t digit = sign * digits_[index] + carried;
    carried = digit >> kDigitBits;
    digits_[index] = index + 1 < end_ ? static_cast<u32>(digit) : digit;
  }
  return digits_[end_ - 1] < 0;
}

Number ExactSum::take() {
  Number sum = std::exchange(lone_, {});
  if (end_ == 0) return sum;
  if (sum.is_finite()) {
    spread(sum);
    sum = {.negative = carry(1)};
    if (sum.negative) carry(-1);
    for (int index = end_ - 1; index >= begin_; --index) {
      if (sum.significand >> 80 == 0) {
        sum.significand = sum.significand << kDigitBits | digits_[index];
        sum.exponent = kLowestExponent + index * kDigitBits;
      } else {
        sum.significand |= digits_[index] != 0;
      }
    }
  }
  std::fill(digits_.begin() + begin_, digits_.begin() + end_, 0);
  begin_ = kDigits;
  end_ = 0;
  return sum;
}

Number operator+(const Number& a, const Number& b) {
  static ExactSum sum;
  sum.add(a);
  sum.add(b);
  return sum.take();
}

}  // namespace reference
