// How often stochastic rounding should go each way.
#pragma once

#include <cstdint>
#include <optional>

#include "oracle/convert.hpp"

namespace mxconform {

struct Odds {
  static constexpr int kBits = 32;

  Bits away_code;
  // The chance of `away_code`, in units of 2^-kBits, rounded down.
  std::uint64_t chance;
};

// Empty unless the input lies strictly between two finite elements.
std::optional<Odds> odds_of(const Conversion& conversion, Bits input);

}  // namespace mxconform
