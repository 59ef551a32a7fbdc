// What is open where a block's scale is a float32, as FP8 kernels compute and apply it.
#include <algorithm>
#include <numeric>

#include "choices.hpp"

namespace reference {
namespace {

constexpr std::initializer_list<const char*> kQuantizers = {
    "quantize/f32/e4m3/nearest:block=128:scale-type=f32",
    "quantize/bf16/e5m2/nearest:block=row:scale-type=f32"};

bool quantizes_under_f32(const Operation& operation) {
  return quantizes(operation) && operation.a.scale == kF32 && rounds_ties_to_even(operation);
}

bool is_normal(u32 bits) { return bits >= kBinade && bits < kInfinity; }

Number largest_of(const Operation& operation) {
  return decode(operation.a.element.largest_code, operation.a.element);
}

void scale_by_reciprocal(const Operation& operation, const Block& block) {
  const u32 scale =
      round_to(decode(block.amax, kF32) * rounded(Number{1} / largest_of(operation), kF32), kF32);
  if (is_normal(scale)) block.scale = scale;
}

// Multiplies the values by `factor` in float32, wherever that and the scale have their full
// precision.
Change with_factor(Number (*factor)(const Operation&, const Block&)) {
  return both(with_scales(scale_by_reciprocal),
              with_block_codes([factor](const Operation& operation, const Block& block) {
                const u32 bits = round_to(factor(operation, block), kF32);
                if (is_normal(block.scale) && is_normal(bits))
                  multiply_block(operation, block, decode(bits, kF32));
              }));
}

// Each sum of products under one pair of scales is a float32, and so is the product of those
// scales.
Number sum_scaled_partials(const Operation& operation, const Factors& factors) {
  const auto extent = [](const Operand& operand) {
    return operand.has_scales() ? operand.block_length : Operand::kWhole;
  };
  const size_t a = extent(operation.a);
  const size_t b = extent(operation.b);
  const size_t span = std::max(a, b) == Operand::kWhole ? std::min(a, b) : std::gcd(a, b);
  Number sum = factors.addend;
  for (size_t first = 0; first < factors.a.size(); first += span) {
    Number partial;
    for (size_t k = first; k < std::min(first + span, factors.a.size()); ++k) {
      const Number product = factors.a[k] * factors.b[k];
      if (!product.is_zero()) partial = rounded(partial + product, kF32);
    }
    const Number scale = rounded(factors.scale(first / factors.block_length()), kF32);
    sum = rounded(sum + rounded(partial * scale, kF32), kF32);
  }
  return sum;
}

}  // namespace

Variants float_scale_choices() {
  return {
      {"float-scale-by-reciprocals",
       "The scale is amax x (1 / largest), and elements are value x (1 / scale), in float32",
       kQuantizers, with_factor([](const Operation&, const Block& block) {
         return Number{1} / decode(block.scale, kF32);
       }),
       quantizes_under_f32},
      {"float-scale-by-ratio", "The same scale, and elements are value x (largest / amax)",
       kQuantizers, with_factor([](const Operation& operation, const Block& block) {
         return largest_of(operation) / decode(block.amax, kF32);
       }),
       quantizes_under_f32},
      {"float-scale-amax-floor",
       "The scale is that of an amax of at least 1e-4, as in DeepGEMM",
       {"quantize/bf16/e4m3/nearest:block=128:scale-type=f32",
        "quantize/bf16/e4m3/nearest:block=128x128:scale-type=f32"},
       with_scales([](const Operation& operation, const Block& block) {
         block.scale = scale_for(operation, block, std::max(block.amax, bits_of(1e-4F)));
       }),
       quantizes_under_f32},
      {"sum-scaled-partials",
       "Applies float scales to float32 partial sums",
       {"gemm/e4m3/e4m3/bf16:a-block=128:b-block=128x128:scale-type=f32",
        "dot/e4m3/e4m3/f32:block=row:scale-type=f32:accumulate=f32"},
       with_sum(sum_scaled_partials),
       may_add_in_f32},
  };
}

}  // namespace reference
