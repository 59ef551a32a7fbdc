// Clears most results at the speed of a float64 GEMM. It can only say "permitted": every other
// result goes to the oracle. Its margins hold in any rounding mode, and it meets no subnormal.
#pragma once

#include <optional>
#include <vector>

#include "suites/product_batch.hpp"

namespace mxconform {

// Of one dot product's terms. `weight` is the sum of their magnitudes, as the oracle weighs them.
struct Estimate {
  double sum;
  double weight;
  int last_bit;
  int terms;
};

// One for each result.
std::vector<Estimate> estimate(const Operation& operation, const ProductBatch& batch);

bool is_surely_permitted(const Operation& operation, const Accumulator& accumulator,
                         const Estimate& estimate, Bits result);

// |result - sum| / weight; infinite if only the result is not finite. Empty if the sum is not.
std::optional<double> relative_error(const Format& format, const Estimate& estimate, Bits result);

}  // namespace mxconform
