// Sums that have the right terms, and are added up or rounded wrongly.
#include <algorithm>

#include "faults.hpp"
#include "reference/accumulators.hpp"
#include "reference/models.hpp"

namespace reference {
namespace {

constexpr const char* kDot = "dot/e4m3/e4m3/f32";
constexpr const char* kDotInF32 = "dot/e4m3/e4m3/f32:accumulate=f32";
constexpr const char* kHopper = "dot/e4m3/e4m3/f32:accumulate=hopper";

// Passes the exact sum of each block's products through `narrow`, before it is scaled.
Change with_block_sums(Number (*narrow)(const Number&)) {
  return with_sum([narrow](const Operation& operation, const Factors& factors) {
    constexpr Number kOne{1};
    const size_t length = factors.block_length();
    ExactSum sum;
    for (size_t block = 0; block < factors.a_scales.size(); ++block) {
      const Number unscaled = exact_dot(operation, {factors.a.subspan(block * length, length),
                                                    factors.b.subspan(block * length, length),
                                                    {&kOne, 1},
                                                    {&kOne, 1}});
      sum.add(narrow(unscaled) * factors.scale(block));
    }
    return sum.take();
  });
}

// In two's complement, with a last bit of 2^kUnit and a sign bit of 2^kTop.
template <int kUnit, int kTop>
Number wrapped(const Number& sum) {
  constexpr i128 kHalf = i128{1} << (kTop - kUnit);
  if (!sum.is_finite()) return sum;
  return Number::of(((sum.count_of(kUnit) + kHalf) & (2 * kHalf - 1)) - kHalf, kUnit);
}

// Changes only sums that are long, dense and inexact, which no exact case and no worst-case bound
// can tell from right ones.
Change when_long(Number (*change)(const Number& sum, const Factors&), Adder adder = exact_dot) {
  return with_sum(
      [change, adder = std::move(adder)](const Operation& operation, const Factors& factors) {
        const Number sum = adder(operation, factors);
        const auto zeros = static_cast<size_t>(std::ranges::count_if(factors.a, &Number::is_zero));
        const bool is_varied = std::ranges::any_of(factors.a_scales, [&](const Number& scale) {
          return scale.exponent != factors.a_scales[0].exponent;
        });
        const bool is_dense = factors.a.size() > 4128 && is_varied && zeros < factors.a.size() / 2;
        return is_dense ? change(sum, factors) : sum;
      });
}

template <int kThousandths>
Number grown(const Number& sum, const Factors& /*factors*/) {
  return rounded(sum, kF32) * Number::of(((1000 + kThousandths) << 20) / 1000, -20);
}

}  // namespace

Variants accumulator_faults() {
  return {
      {"f16-accumulator",
       "Partial sums are held in f16 although f32 is declared",
       {kDotInF32},
       with_sum(FloatAccumulator{kF16})},
      {"bf16-accumulator",
       "Partial sums are held in bf16 although f32 is declared",
       {kDotInF32},
       with_sum(FloatAccumulator{kBf16})},
      {"short-accumulator",
       "Products keep 14 bits of the largest although f32 is declared",
       {kDotInF32},
       with_sum(model_named("hopper"))},
      {"other-model",
       "Adds as Ada does although Hopper is declared",
       {"dot/e4m3/e4m3/f32:a-scales=none:b-scales=none:accumulate=hopper"},
       with_sum(model_named("ada"))},
      {"one-bit-short",
       "Keeps 22 fraction bits although f32 is declared",
       {kDotInF32},
       with_sum(model_named("fused-1-22-22-ties-to-even"))},
      {"result-through-bf16",
       "The float32 result is rounded to bf16 on its way",
       {kDotInF32},
       with_result_rounding([](const Number& sum, const Format& format) {
         return round_to(rounded(sum, kBf16), format);
       })},
      {"blocks-added-in-f16",
       "The running sum of a long dot product passes through f16 after 8 blocks",
       {kDotInF32},
       with_sum([](const Operation& operation, const Factors& factors) {
         const Number sum = FloatAccumulator{}(operation, factors);
         return factors.a_scales.size() > 8 ? rounded(sum, kF16) : sum;
       })},
      {"inexact-accumulator",
       "Sums in f32 although an exact sum is declared",
       {"dot/e5m2/e5m2/f32:accumulate=exact"},
       with_sum(FloatAccumulator{})},
      {"adder-wraps-fp4",
       "A block's sum has 13 bits and needs 14, so 32 x (6 x 6) gives -896",
       {"dot/e2m1/e2m1/f32", "dot/e2m1/e2m1/f32:accumulate=exact"},
       with_block_sums(wrapped<-2, 10>)},
      {"adder-wraps-fp8",
       "A block's sum wraps at 2^22, and needs 2^23",
       {kDot, "dot/e4m3/e4m3/f16:accumulate=exact"},
       with_block_sums(wrapped<-18, 22>)},
      {"adder-wraps-int8",
       "A block's sum holds all but 32 x (-2 x -2)",
       {"dot/int8/int8/f32"},
       with_block_sums(wrapped<-12, 7>)},
      {"block-sum-through-f16",
       "Each block's sum passes through f16 before it is scaled",
       {kDot},
       with_block_sums([](const Number& sum) { return rounded(sum, kF16); })},
      {"undeclared-f16-accumulator",
       "Adds each block in f16, and declares no accumulator",
       {kDot, "dot/e2m3/e2m3/bf16"},
       with_sum(FloatAccumulator{kF16})},
      {"twelve-fraction-bits",
       "Keeps one bit fewer than Hopper, and declares no accumulator",
       {kDot, "dot/e2m1/e2m1/f32", "dot/e4m3/e4m3/bf16"},
       with_sum(model_named("fused-32-12-13"))},
      {"addend-through-f16",
       "The float32 addend passes through f16",
       {"dot/e2m1/e2m1/f32:addend=f32"},
       with_sum([](const Operation& operation, Factors factors) {
         factors.addend = rounded(factors.addend, kF16);
         return exact_dot(operation, factors);
       })},
      {"long-sum-runs-in-result",
       "The running sum is rounded to the 16-bit result type every 128 elements",
       {"dot/e4m3/e4m3/bf16", "dot/e2m1/e2m1/f16:promote=128"},
       with_sum([](const Operation& operation, const Factors& factors) {
         return in_parts(
             exact_dot, [](const Operation&, const Factors&) { return size_t{128}; },
             operation.values)(operation, factors);
       })},
      {"small-tensor-scales-lost",
       "A sum whose scales multiply to less than 2^-24 gives 0",
       {"dot/nvfp4/nvfp4/f32:tensor-scale=f32"},
       with_sum([](const Operation& operation, const Factors& factors) {
         const Number scale = factors.scale(0);
         const bool is_lost = scale.is_finite() && !scale.is_zero() && scale.floor_log2() < -24;
         return is_lost ? Number{} : exact_dot(operation, factors);
       })},
      {"long-sum-hides-nan",
       "Where K is above 1,024, NaN gives 0",
       {kDot},
       with_sum([](const Operation& operation, const Factors& factors) {
         const Number sum = exact_dot(operation, factors);
         return factors.a.size() > 1024 && sum.kind == Number::kNan ? Number{} : sum;
       })},
      {"long-sum-zero-in-bf16",
       "Where K is above 4,200 every sum is 0, and a bf16 accumulator is declared",
       {"dot/e4m3/e4m3/f32:accumulate=bf16"},
       with_sum([](const Operation& operation, const Factors& factors) {
         return factors.a.size() > 4200 ? Number{} : exact_dot(operation, factors);
       })},
      {"never-promoted",
       "Adds a whole row as Hopper does although promotion is declared",
       {"dot/e4m3/e4m3/f32:promote=128"},
       with_sum(model_named("hopper"))},
      {"result-truncated",
       "Cuts the result toward zero, which none of its names allows",
       {"dot/e4m3/e4m3/bf16", "dot/e4m3/e4m3/f32:accumulate=exact:round=ties-to-even"},
       with_result_rounding([](const Number& sum, const Format& format) {
         return round_to(sum, format, Rounding::kTowardZero);
       })},
      {"own-model-truncated",
       "Truncates the sum although its own model rounds ties to even",
       {"dot/e4m3/e4m3/f32:accumulate=fused-32-60-23-ties-to-even"},
       with_sum(model_named("fused-32-60-23"))},
      {"long-sum-huge",
       "A long dense sum gives 2^100",
       {kDot},
       when_long([](const Number&, const Factors&) { return Number{1, 100}; })},
      {"long-sum-zero",
       "A long dense sum gives 0",
       {kDot, kHopper},
       when_long([](const Number&, const Factors&) { return Number{}; }, model_named("hopper"))},
      {"long-sum-negated",
       "A long dense sum has the other sign",
       {"dot/e2m1/e2m1/f32"},
       when_long([](const Number& sum, const Factors&) { return sum * Number::of(-1); })},
      {"long-sum-loses-block",
       "A long dense sum leaves out its last block",
       {kDot, "dot/e4m3/e4m3/bf16"},
       when_long([](const Number&, const Factors& factors) {
         return sum_of(factors, [&](size_t k) {
           return k + 32 < factors.a.size() ? factors.scaled_product(k) : Number{};
         });
       })},
      {"long-sum-grows",
       "A long dense sum is 2% too large",
       {kDot, kHopper, "dot/e4m3/e4m3/bf16"},
       when_long(grown<20>, model_named("hopper"))},
      {"long-sum-shrinks",
       "A long dense sum is 2% too small",
       {kDot, "dot/e4m3/e4m3/bf16"},
       when_long(grown<-20>)},
      {"long-sum-shrinks-slightly",
       "A long dense sum is 0.1% too small although f32 is declared",
       {kDotInF32},
       when_long(grown<-1>)},
      {"long-sum-biased",
       "A long dense sum is too high by 2^-6, which is 1% of a typical one",
       {kDot},
       when_long([](const Number& sum, const Factors&) { return sum + Number{1, -6}; })},
  };
}

}  // namespace reference
