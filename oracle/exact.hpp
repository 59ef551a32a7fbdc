// Exact dyadic numbers. Nothing in the oracle uses the host's floating point, whose state a target
// may have changed.
#pragma once

#include <boost/multiprecision/cpp_int.hpp>

#include "spec/format.hpp"
#include "spec/operation.hpp"

namespace mxconform {

// Unbounded. The first 512 bits need no allocation, which covers all but extreme exponents.
using Integer = boost::multiprecision::number<boost::multiprecision::cpp_int_backend<512>,
                                              boost::multiprecision::et_off>;

// ±significand x 2^exponent, ±Inf or NaN. Zero has a sign.
struct Exact {
  enum class Class { kFinite, kInfinity, kNan };

  bool negative = false;
  Integer significand = 0;
  int exponent = 0;
  Class number_class = Class::kFinite;

  static Exact power_of_two(int exponent) { return {false, 1, exponent}; }
  static Exact infinity(bool negative) { return {negative, 0, 0, Class::kInfinity}; }
  static Exact nan(bool negative = false) { return {negative, 0, 0, Class::kNan}; }

  bool is_finite() const { return number_class == Class::kFinite; }
  bool is_infinity() const { return number_class == Class::kInfinity; }
  bool is_nan() const { return number_class == Class::kNan; }
  bool is_zero() const { return is_finite() && significand.is_zero(); }

  Exact magnitude() const { return {false, significand, exponent, number_class}; }
  Exact times_power_of_two(int power) const {
    return {negative, significand, exponent + power, number_class};
  }
  // Of a finite value other than zero.
  int floor_log2() const;
};

// As in IEEE 754, without the rounding.
Exact operator-(const Exact& value);
Exact operator+(const Exact& left, const Exact& right);
Exact operator-(const Exact& left, const Exact& right);
Exact operator*(const Exact& left, const Exact& right);
// The quotient to 128 bits and a sticky bit: it rounds to any format as the true one does.
Exact operator/(const Exact& left, const Exact& right);

// Below, at or above zero as |left| is below, at or above |right|. Neither is NaN.
int compare_magnitudes(const Exact& left, const Exact& right);

Exact value_of(const Format& format, Bits code);
Exact largest(const Format& format);
// Not zero, and below the format's smallest normal.
bool is_subnormal(const Exact& value, const Format& format);

// The nearest multiple of 2^exponent in the given direction.
Exact round_to_multiple(const Exact& value, int exponent, Rounding rounding);
// Rounds to the format's precision and subnormals, with no upper limit on the exponent.
Exact round_to_grid(const Exact& value, const Format& format, Rounding rounding);
// The neighbour on the grid that is farther from zero, or the value itself if it is on the grid.
Exact round_away(const Exact& value, const Format& format);
// The code of a value that the format holds.
Bits code_of(const Exact& value, const Format& format);
// IEEE 754 conversion, ties to even, to a format with infinities.
Bits nearest_code(const Exact& value, const Format& format);

}  // namespace mxconform
