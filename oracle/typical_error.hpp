// The error that the weakest accumulator of a precision makes on one row. A worst-case bound says
// nothing of a long sum; docs/dot-products.md gives this model, and its chance of a false alarm.
#pragma once

#include <cstdint>

#include "oracle/dot.hpp"

namespace mxconform {

// A sum of no more terms is held to the worst-case bound alone.
inline constexpr std::size_t kMostTermsOfShortSum = 64;

// All but the first are counts of the first. The rounding of the result is not included.
struct TypicalError {
  Dyadic unit;
  std::int64_t norm = 0;   // the size of a sum of these terms with random signs
  std::int64_t peak = 0;   // of the partial sums
  std::int64_t bound = 0;  // on the error of this one result
  // The error's standard deviation, or its systematic part if that is larger.
  std::int64_t size = 0;
  // The error may hold any share of `lean`, and any share of `sway` with either sign.
  std::int64_t lean = 0;
  std::int64_t sway = 0;
  // What rounding a tensor scale to 16 bits can add, to every result alike.
  std::int64_t rescaling = 0;
};

// Of a row with a finite sum, and an accumulator that has a typical error.
TypicalError typical_error(const Operation& operation, const Accumulator& accumulator,
                           const DotRow& row);

}  // namespace mxconform
