// What is open in a dot product: its precision and its order.
#include "choices.hpp"
#include "reference/accumulators.hpp"
#include "reference/models.hpp"

namespace reference {
namespace {

constexpr const char* kUndeclared = "dot/e4m3/e4m3/f32";
constexpr const char* kDeclared = "dot/e5m2/e4m3/f32:accumulate=f32";

// Dequantizes both operands to float32 and multiplies there, as most software does.
Number sum_dequantized(const Operation& /*operation*/, const Factors& factors) {
  Number sum = factors.addend;
  for (size_t k = 0; k < factors.a.size(); ++k) {
    const size_t block = k / factors.block_length();
    const Number product = rounded(factors.a[k] * factors.a_scales[block], kF32) *
                           rounded(factors.b[k] * factors.b_scales[block], kF32);
    if (product.is_zero()) continue;
    sum = rounded(sum + rounded(product, kF32), kF32);
  }
  return sum;
}

// Dequantizes to bf16, tensor scale and all, as weight-only kernels do.
Number sum_through_bf16(const Operation& /*operation*/, const Factors& factors) {
  return sum_of(factors, [&](size_t k) {
    const size_t block = k / factors.block_length();
    return rounded(factors.a[k] * rounded(factors.a_scales[block], kBf16), kBf16) *
           rounded(factors.b[k] * rounded(factors.b_scales[block], kBf16), kBf16);
  });
}

Change split_16_ways(const Format& format) {
  return with_sum(in_parts(
      model_named("hopper"),
      [](const Operation&, const Factors& factors) { return (factors.a.size() + 15) / 16; },
      format));
}

}  // namespace

bool may_add_in_f32(const Operation& operation) {
  return operation.is_product() && (operation.accumulate.empty() || operation.accumulate == "f32");
}

Variants product_choices() {
  return {
      {"sum-exact",
       "The exact sum, undeclared or declared as f32",
       {kUndeclared, kDeclared},
       unchanged()},
      {"sum-sequential",
       "Adds in float32, from first to last",
       {kUndeclared, kDeclared, "gemm/e4m3/e2m1/bf16:addend=f32:accumulate=f32"},
       with_sum(FloatAccumulator{}),
       may_add_in_f32},
      {"sum-pairwise",
       "Adds in float32, in a tree",
       {kUndeclared, kDeclared},
       with_sum(FloatAccumulator{kF32, Order::kPairwise}),
       may_add_in_f32},
      {"sum-backward-truncated",
       "Adds in float32 from last to first, rounding toward zero",
       {kUndeclared, kDeclared},
       with_sum(FloatAccumulator{kF32, Order::kDescending, Rounding::kTowardZero})},
      {"sum-dequantized",
       "Dequantizes to float32 first",
       {kUndeclared, kDeclared},
       with_sum(sum_dequantized),
       may_add_in_f32},
      {"sum-f16",
       "Adds each block in f16",
       {"dot/e4m3/e4m3/f32:accumulate=f16", "dot/e4m3/e2m1/f32:accumulate=f16"},
       with_sum(FloatAccumulator{kF16})},
      {"sum-bf16-truncated",
       "Adds each block in bf16, rounding toward zero",
       {"dot/e4m3/e4m3/f32:accumulate=bf16", "dot/e4m3/e4m3/f32:accumulate=bf16:promote=32"},
       with_sum(FloatAccumulator{kBf16, Order::kAscending, Rounding::kTowardZero})},
      {"sum-promoted",
       "Empties Hopper's accumulator into float32 every 128 elements",
       {"dot/e4m3/e4m3/f32:promote=128", "dot/e4m3/e4m3/bf16:accumulate=hopper:promote=128"},
       with_sum(promoted(model_named("hopper")))},
      {"sum-split-bf16",
       "Splits K 16 ways, and adds the parts in the result type, bf16",
       {"dot/e4m3/e4m3/bf16:addend=bf16"},
       split_16_ways(kBf16)},
      {"sum-split-f16", "The same with an f16 result", {"dot/e4m3/e2m1/f16"}, split_16_ways(kF16)},
      {"sum-bf16-operands",
       "Rounds scales and dequantized operands to bf16",
       {"dot/nvfp4/nvfp4/f32:tensor-scale=f32"},
       with_sum(sum_through_bf16)},
      {"sum-by-shape",
       "Adds as Hopper does if K is above 512, and else in float32",
       {kUndeclared},
       both(with_sum(FloatAccumulator{}),
            only_when([](const Call& call) { return call.length > 512; },
                      with_sum(model_named("hopper"))))},
      {"result-rounded",
       "Rounds the result as its name says",
       {"dot/e4m3/e4m3/bf16:round=toward-zero", "dot/e4m3/e2m1/f32:accumulate=exact:round=upward",
        "dot/e5m2/e4m3/f16:accumulate=fused-8-25-23:round=downward"},
       unchanged()},
      {"sum-ada",
       "Keeps 13 fraction bits, 16 products a step",
       {kUndeclared, "dot/e5m2/e5m2/f32:addend=f32:accumulate=ada"},
       with_sum(model_named("ada"))},
      {"sum-hopper",
       "Keeps 13 fraction bits, 32 products a step",
       {kUndeclared, "dot/e4m3/e4m3/f32:accumulate=hopper"},
       with_sum(model_named("hopper"))},
      {"sum-hopper-int8",
       "As sum-hopper, on INT8, which has no subnormals",
       {"dot/e3m2/int8/f32:accumulate=hopper"},
       unchanged()},
      {"sum-emulated",
       "Adds FP8 through two f16 instructions",
       {kDeclared, "dot/e4m3/e4m3/f32:addend=f32:accumulate=emulated"},
       with_sum(model_named("emulated"))},
      {"sum-blackwell",
       "Keeps 25 fraction bits, 32 products a step",
       {kDeclared, "dot/e4m3/e2m1/f32:accumulate=blackwell"},
       with_sum(model_named("blackwell"))},
      {"sum-blackwell-mxf4",
       "Fuses exact sums of 16 FP4 products",
       {"dot/e2m1/e2m1/f32", "dot/e2m1/e2m1/f32:addend=f32:accumulate=blackwell-mxf4"},
       with_sum(model_named("blackwell-mxf4"))},
      {"sum-cdna3",
       "Adds even and odd products apart, rounding down",
       {kUndeclared, "dot/e4m3fnuz/e5m2fnuz/f32:addend=f32:accumulate=cdna3"},
       with_sum(model_named("cdna3"))},
      {"sum-cdna4",
       "Keeps 13 fraction bits in each sum of 8 products",
       {kUndeclared, "dot/e3m2/e2m1/f32:addend=f32:accumulate=cdna4"},
       with_sum(model_named("cdna4"))},
  };
}

}  // namespace reference
