// Dot products that are added up in floating point, emulated in integer arithmetic.
#pragma once

#include "implementation.hpp"

namespace reference {

enum class Order { kAscending, kDescending, kPairwise };

// The exact sum of the addend and of whatever `term` gives for each k.
Number sum_of(const Factors& factors, const std::function<Number(size_t k)>& term);
Number exact_dot(const Operation& operation, const Factors& factors);

// Adds each block's products in `format`, and then scales and adds the blocks in float32.
struct FloatAccumulator {
  Format format = kF32;
  Order order = Order::kAscending;
  Rounding rounding = Rounding::kTiesToEven;

  Number operator()(const Operation& operation, const Factors& factors) const;
};

}  // namespace reference
