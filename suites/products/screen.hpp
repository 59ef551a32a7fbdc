// Clears most results at the speed of a float64 GEMM. It can only say "permitted": every other
// result goes to the oracle. Its margins hold in any rounding mode, and it meets no subnormal.
#pragma once

#include <algorithm>
#include <bit>
#include <optional>
#include <vector>

#include "oracle/typical_error.hpp"
#include "suites/products/batch.hpp"

namespace mxconform {

inline double power_of_two(int exponent) {
  return std::bit_cast<double>(power_of_two_code(kF64, std::clamp(exponent, -1000, 1000)));
}

// The floor of log2 |value|.
inline int binade_of(double value) {
  return static_cast<int>((std::bit_cast<Bits>(value) & kF64.magnitude_mask()) >>
                          kF64.mantissa_bits) -
         kF64.bias;
}

inline double as_double(Dyadic value) {
  return static_cast<double>(value.count) * power_of_two(value.unit);
}
double as_double(const Format& format, Bits code);

// Of one dot product's terms. `weight` is the sum of their magnitudes, as the oracle weighs them.
struct Estimate {
  double sum;
  double weight;
  int last_bit;
  int terms;
};

inline bool is_long(const Accumulator& accumulator, const Estimate& estimate) {
  return accumulator.has_typical_error() && estimate.terms > static_cast<int>(kMostTermsOfShortSum);
}

// One for each result.
std::vector<Estimate> estimate(const Operation& operation, const ProductBatch& batch);

// `typical_bound` is that of the row's TypicalError, or 0 if that has not been worked out.
bool is_surely_permitted(const Operation& operation, const Accumulator& accumulator,
                         const Estimate& estimate, Bits result, double typical_bound = 0);
// As PermittedSums::is_narrow, for a sum that is safely within range.
bool is_surely_narrow(const Operation& operation, const Accumulator& accumulator,
                      const Estimate& estimate, double typical_bound = 0);

// The most by which its own rounding can have moved a finite result.
double result_slack(const Format& format, const Accumulator& accumulator, Bits result);

// |result - sum| / weight; infinite if only the result is not finite. Empty if the sum is not.
std::optional<double> relative_error(const Format& format, const Estimate& estimate, Bits result);

}  // namespace mxconform
