// Inexact ways to add up a dot product, in integer arithmetic.
#pragma once

#include "implementation.hpp"

namespace reference {

Number rounded(const Number& number, const Format& format,
               Rounding rounding = Rounding::kTiesToEven);

enum class Order { kAscending, kDescending, kPairwise };

// Floating-point addition: each block's products, then the scale, then the blocks.
struct FloatAccumulator {
  Format format = kF32;
  Order order = Order::kAscending;
  Rounding rounding = Rounding::kTiesToEven;

  Number operator()(const Operation& operation, const Factors& factors) const;
};

// A matrix unit. Each step aligns its products and the running sum to the largest of them, cuts
// them toward zero, adds them exactly, and cuts the result.
struct FusedAccumulator {
  size_t products_per_step;
  int aligned_bits;
  int result_bits;

  Number operator()(const Operation& operation, const Factors& factors) const;
};

}  // namespace reference
