#include "oracle/stochastic.hpp"

#include "oracle/exact.hpp"

namespace mxconform {

std::optional<Odds> odds_of(const Conversion& conversion, Bits input) {
  const Format& to = *conversion.to;
  Exact value = value_of(*conversion.from, input);
  if (conversion.divisor) value = value / value_of(kF32, *conversion.divisor);
  if (!value.is_finite() || (value.negative && to.sign_bit() == 0) || compare_magnitudes(value, largest(to)) >= 0) return std::nullopt;
  const Exact below = round_to_grid(value, to, Rounding::kTowardZero);
  if (compare_magnitudes(value, below) == 0) return std::nullopt;
  const Exact above = round_away(value, to);
  const Exact chance =
      round_to_multiple((value - below) / (above - below), -Odds::kBits, Rounding::kTowardZero);
  return Odds{code_of(above, to), chance.significand.convert_to<std::uint64_t>()};
}

}  // namespace mxconform
