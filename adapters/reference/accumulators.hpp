// Dot products that are added up in floating point, emulated in integer arithmetic.
#pragma once

#include "implementation.hpp"

namespace reference {

enum class Order { kAscending, kDescending, kPairwise };

// Adds each block's products in `format`, and then scales and adds the blocks in float32.
struct FloatAccumulator {
  Format format = kF32;
  Order order = Order::kAscending;
  Rounding rounding = Rounding::kTiesToEven;

  Number operator()(const Operation& operation, const Factors& factors) const;
};

}  // namespace reference
