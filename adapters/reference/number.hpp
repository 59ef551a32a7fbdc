// Exact numbers in integer arithmetic, one at a time: for tables, results and rare paths.
#pragma once

#include <array>
#include <cstdint>

#include "formats.hpp"

namespace reference {

using u128 = unsigned __int128;
using i128 = __int128;

enum class Rounding {
  kTiesToEven,
  kTiesAway,
  kTowardZero,
  kUpward,
  kDownward,
  kStochastic,
  kToOdd,  // keeps enough to round again to fewer bits
};

// significand x 2^exponent. A significand stays below 2^126.
struct Number {
  enum Kind : u8 { kFinite, kInfinite, kNan };

  u128 significand = 0;
  int exponent = 0;
  bool negative = false;
  Kind kind = kFinite;

  static Number nan() { return {.kind = kNan}; }
  static Number infinity(bool negative) { return {.negative = negative, .kind = kInfinite}; }
  static Number of(i128 count, int exponent = 0) {
    return {static_cast<u128>(count < 0 ? -count : count), exponent, count < 0};
  }

  bool is_finite() const { return kind == kFinite; }
  bool is_zero() const { return is_finite() && significand == 0; }
  int floor_log2() const;
  // The value in units of 2^unit, cut toward zero.
  i128 count_of(int unit) const;
};

inline Number operator*(const Number& a, const Number& b) {
  const bool negative = a.negative != b.negative;
  if (a.is_finite() && b.is_finite()) {
    return {a.significand * b.significand, a.exponent + b.exponent, negative};
  }
  const bool invalid = a.kind == Number::kNan || b.kind == Number::kNan;
  return invalid || a.is_zero() || b.is_zero() ? Number::nan() : Number::infinity(negative);
}

// Significands below 2^56. The quotient is rounded to odd, at more than 64 bits.
Number operator/(const Number& a, const Number& b);

Number decode(u64 code, const Format& format);
// IEEE 754 rounding to a format that has an infinity.
u64 round_to(const Number& number, const Format& format, Rounding rounding = Rounding::kTiesToEven);

inline Number rounded(const Number& number, const Format& format,
                      Rounding rounding = Rounding::kTiesToEven) {
  return decode(round_to(number, format, rounding), format);
}

// A fixed-point accumulator wide enough for any product of the formats and their scales.
class ExactSum {
 public:
  void add(const Number& term);
  // Returns the sum, rounded to odd at more than 64 bits, and starts again from zero.
  Number take();

 private:
  static constexpr int kDigitBits = 32;
  static constexpr int kDigits = 64;
  static constexpr int kLowestExponent = -kDigitBits * kDigits / 2;

  void spread(const Number& term);
  bool carry(int sign);

  // The only term so far, or the Inf or NaN that has taken over. It spares most sums the digits.
  Number lone_;
  std::array<std::int64_t, kDigits> digits_{};  // carries are put off until take()
  int begin_ = kDigits;
  int end_ = 0;
};

// Rounded to odd, as ExactSum::take() is.
Number operator+(const Number& a, const Number& b);

}  // namespace reference
