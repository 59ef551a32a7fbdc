// A code's value in machine integers, for loops that cannot afford Exact. Tests hold the two equal.
#pragma once

#include <algorithm>
#include <cstdint>

#include "spec/format.hpp"

namespace mxconform {

// count x 2^unit. The unit is the code's last place, so unit + mantissa_bits is its exponent field.
struct Dyadic {
  std::int64_t count = 0;
  int unit = 0;
};

constexpr Dyadic operator*(Dyadic left, Dyadic right) {
  return {left.count * right.count, left.unit + right.unit};
}

// Of a finite code.
constexpr Dyadic dyadic_of(const Format& format, Bits code) {
  const int places = format.mantissa_bits;
  if (format.encoding == Encoding::kExponentOnly) return {1, static_cast<int>(code) - format.bias};
  if (format.encoding == Encoding::kTwosComplement)
    return {
        static_cast<std::int64_t>(code) - static_cast<std::int64_t>(2 * (code & format.sign_bit())),
        -places};
  const int field = static_cast<int>((code & format.magnitude_mask()) >> places);
  const auto count = static_cast<std::int64_t>((code & format.mantissa_mask()) |
                                               (field > 0 ? Bits{1} << places : 0));
  return {format.is_negative(code) ? -count : count, std::max(field, 1) - format.bias - places};
}

// Of an exponent in the format's normal range.
constexpr Bits power_of_two_code(const Format& format, int exponent) {
  return static_cast<Bits>(exponent + format.bias) << format.mantissa_bits;
}

}  // namespace mxconform
