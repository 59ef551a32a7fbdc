// Faults in the arithmetic of scales and blocks.
#include <algorithm>
#include <cmath>

#include "faults.hpp"
#include "reference/tensors.hpp"

namespace reference {
namespace {

constexpr const char* kQuantizeE4m3 = "quantize/f32/e4m3/floor";
constexpr const char* kQuantizeE2m1 = "quantize/f32/e2m1/floor";
constexpr const char* kQuantizeAny = "quantize/f32/e4m3/any";
constexpr const char* kQuantizeNvfp4 = "quantize/f32/nvfp4/nearest";
constexpr const char* kDequantizeE4m3 = "dequantize/e4m3/f32";

Change scale_decodes_as(u8 scale, Number value) {
  return with_decoding([scale, value](u64 code, const Format& format) {
    return format.is_e8m0() && code == scale ? value : decode(code, format);
  });
}

// Takes the scale of a finite, non-zero block from the amax that `measure` gives.
Change with_amax(u32 (*measure)(const Block&)) {
  return with_scales([measure](const Operation& operation, const Block& block) {
    if (block.amax == 0 || block.amax >= kInfinity) return;
    block.scale = scale_for(operation, block, std::min<u32>(measure(block), kF32.largest_code));
  });
}

u32 amax_through_f32_log2(const Block& block) {
  const auto amax = std::bit_cast<double>(round_to(decode(block.amax, kF32), kF64));
  const Number log2 = rounded(decode(std::bit_cast<u64>(std::log2(amax)), kF64), kF32);
  return round_to({1, static_cast<int>(std::floor(float_of(round_to(log2, kF32))))}, kF32);
}

void choose_scale_from_ratio(const Operation& operation, const Block& block) {
  if (block.amax == 0 || block.amax >= kInfinity) return;
  const Format& element = operation.a.element;
  const Number ratio = decode(block.amax, kF32) / decode(element.largest_code, element);
  block.scale = std::clamp(ratio.floor_log2() + 127, 0, 254);
}

Change reciprocal_is(Number factor, bool (*is_affected)(const Block&)) {
  return with_block_codes([factor, is_affected](const Operation& operation, const Block& block) {
    if (is_affected(block)) multiply_block(operation, block, factor);
  });
}

void flush_inputs(const Operation& operation, const Block& block) {
  for (size_t i = 0; i < block.codes.size(); ++i) {
    if (magnitude_of(block.values[i]) >= kBinade) continue;
    block.codes[i] = encode(operation.encoder, block.values[i] & kSignBit);
  }
}

// Spoils one of quantize's extra outputs, block by block.
Change with_extra_output(u32 (*spoil)(u32 bits)) {
  return around_calls([spoil](const Call& call, const Kernel& kernel) {
    kernel(call);
    const Items extra(call.outputs[2]);
    for (size_t row = 0; row < extra.rows(); ++row) {
      for (size_t i = 0; i < extra.columns(); ++i) extra.set(row, i, spoil(extra.get(row, i)));
    }
  });
}

// Replaces each scale but the first of a row, given the one before it.
Change with_neighbours(u8 (*replace)(u8 before, u8 scale)) {
  return around_calls([replace](const Call& call, const Kernel& kernel) {
    kernel(call);
    const auto scales = mxconform::output<u8>(call, 0);
    for (size_t row = 0; row < scales.rows(); ++row) {
      for (size_t i = 1; i < scales.columns(); ++i)
        scales(row, i) = replace(scales(row, i - 1), scales(row, i));
    }
  });
}

Number ideal_scale(const Block& block) { return decode(block.amax, kF32) / Number{6}; }

// Moves the scale of an ordinary block by that many binades, as far as its format goes.
Change scale_moved(int binades) {
  return with_scales([binades](const Operation& operation, const Block& block) {
    if (block.amax == 0 || block.amax >= kInfinity) return;
    const Format& format = operation.a.scale;
    block.scale = std::clamp<i128>(i128{block.scale} + binades * (i128{1} << format.mantissa_bits),
                                   0, format.largest_code);
  });
}

Change with_tensor_scale(u32 (*replace)(u32 scale)) {
  return around_calls([replace](Call call, const Kernel& kernel) {
    mxconform_tensor& given = call.inputs[call.input_count - 1];
    std::vector<u32> scale{replace(Items(given).get(0))};
    given = tensor_of(scale, 1);
    kernel(call);
  });
}

Change ties_away() {
  return with_encoder([](Encoder& encoder) { encoder.rounding = Rounding::kTiesAway; });
}

Variants dequantize_faults() {
  return {
      {"scale-0-is-zero",
       "Scale code 0 multiplies as zero",
       {kDequantizeE4m3},
       scale_decodes_as(0, {})},
      {"scale-255-is-inf",
       "Scale code 255 multiplies as infinity",
       {kDequantizeE4m3},
       scale_decodes_as(255, Number::infinity(false))},
      {"scale-255-is-finite",
       "Scale code 255 multiplies as 2^128",
       {"dequantize/e2m1/f32"},
       scale_decodes_as(255, {1, 128})},
      {"int8-unscaled",
       "INT8 is read as a whole number",
       {"dequantize/int8/f32"},
       [](Implementation& self) { self.a.element.bias -= 6; }},
      {"products-flushed",
       "Subnormal products become zero",
       {kDequantizeE4m3, "dequantize/e2m1/f16"},
       with_result_rounding([](Number product, const Format& format) {
         if (product.floor_log2() < format.emin()) product.significand = 0;
         return round_to(product, format);
       })},
      {"scale-through-f16",
       "The scale is converted to f16 before it multiplies",
       {"dequantize/e4m3/f16"},
       with_decoding(
           [](u64 code, const Format& format) { return rounded(decode(code, format), kF16); })},
      {"dequantize-minus-zero-lost",
       "Adds +0 to each product",
       {kDequantizeE4m3, "dequantize/e2m1/f32"},
       with_result_rounding([](const Number& product, const Format& format) {
         return product.is_zero() ? 0 : round_to(product, format);
       })},
      {"huge-products-wrap",
       "The exponent of a product beyond float32 wraps round",
       {kDequantizeE4m3},
       with_result_rounding([](const Number& product, const Format& format) {
         const bool wraps = product.is_finite() && !product.is_zero() && product.floor_log2() > 127;
         return round_to(wraps ? product * Number{1, -256} : product, format);
       })},
      {"tensor-scale-through-f16",
       "The tensor scale is converted to f16",
       {"dequantize/nvfp4/f32:tensor-scale=f32", "dequantize/nvfp4/bf16:tensor-scale=f32"},
       with_tensor_scale(
           [](u32 scale) -> u32 { return round_to(rounded(decode(scale, kF32), kF16), kF32); })},
      {"tensor-scale-floored",
       "A tensor scale below 1e-4 is raised to that",
       {"dequantize/nvfp4/f16:tensor-scale=f32", "quantize/bf16/nvfp4/nearest:tensor-scale=f32"},
       with_tensor_scale([](u32 scale) { return std::max(scale, bits_of(1e-4F)); })},
      {"tensor-scale-ignored",
       "NVFP4's tensor scale is left out",
       {"dequantize/nvfp4/f32:tensor-scale=f32", "quantize/f32/nvfp4/nearest:tensor-scale=f32",
        "dot/nvfp4/nvfp4/f32:tensor-scale=f32"},
       [](Implementation& self) { self.has_tensor_scale = false; },
       [](const Operation& operation) { return operation.has_tensor_scale; }},
  };
}

Variants scale_faults() {
  return {
      {"amax-via-bf16",
       "amax is rounded to bf16 before its exponent is taken",
       {kQuantizeE4m3},
       with_amax([](const Block& block) -> u32 {
         return round_to(decode(block.amax, kF32), kBf16) << 16;
       })},
      {"float-log2",
       "log2(amax) is rounded to f32 before the floor",
       {kQuantizeE4m3},
       with_amax(amax_through_f32_log2)},
      {"scale-one-low",
       "The exponent is floor(log2(amax / largest element))",
       {kQuantizeE2m1},
       with_scales(choose_scale_from_ratio)},
      {"amax-signed",
       "Takes the largest value, not the largest magnitude",
       {kQuantizeE2m1},
       with_amax([](const Block& block) {
         u32 largest = 0;
         for (const u32 value : block.values)
           largest = std::max(largest, value < kSignBit ? value : 0);
         return largest == 0 ? block.amax : largest;
       }),
       quantizes},
      {"amax-skips-lane",
       "One element of the block is left out of amax",
       {kQuantizeE4m3},
       with_amax([](const Block& block) {
         u32 amax = 0;
         for (size_t i = 0; i < block.values.size(); ++i) {
           if (i != 19) amax = std::max(amax, magnitude_of(block.values[i]));
         }
         return amax;
       })},
      {"amax-not-reset",
       "The running maximum is not cleared between the blocks of a row",
       {kQuantizeE4m3},
       with_neighbours(
           [](u8 before, u8 scale) { return before == 0xFF ? scale : std::max(before, scale); })},
      {"nan-leaks-to-next-block",
       "A NaN scale is passed on to the next block of the row",
       {kQuantizeE4m3, kQuantizeAny},
       with_neighbours([](u8 before, u8 scale) { return before == 0xFF ? before : scale; })},
      {"nan-swallowed-in-one-lane",
       "amax skips a negative NaN in the last element",
       {kQuantizeE2m1},
       with_scales([](const Operation& operation, const Block& block) {
         if (std::ranges::count_if(block.values, is_nan) != 1 ||
             block.values.back() <= (kSignBit | kInfinity))
           return;
         block.scale =
             scale_under(operation.rule, operation.a.element, amax_up_to(kInfinity, block));
       })},
      {"nvfp4-scale-truncated",
       "The E4M3 scale is rounded toward zero",
       {kQuantizeNvfp4},
       with_scales([](const Operation&, const Block& block) {
         if (block.amax >= kInfinity) return;
         block.scale =
             encode({kE4m3, true, Rounding::kTowardZero}, round_to(ideal_scale(block), kF32));
       })},
      {"other-scale-rule",
       "Follows `even` under other names",
       {kQuantizeE4m3, "quantize/bf16/e2m1/rceil"},
       with_rule(Rule::kEven)},
      {"ceil-raises-powers",
       "`ceil` steps up at exact powers of two too",
       {"quantize/f32/e3m2/ceil"},
       with_amax([](const Block& block) { return block.amax + 1; })},
      {"scale-wraps",
       "A scale below 2^-127 wraps round to the top of the range",
       {kQuantizeE4m3},
       with_scales([](const Operation& operation, const Block& block) {
         if (block.amax != 0 && block.scale == 0)
           block.scale = ((block.amax >> 23) - operation.a.element.emax()) & 0xFF;
       })},
      {"nan-swallowed",
       "amax skips NaN, and the element has no NaN to show it",
       {kQuantizeE2m1},
       with_scales([](const Operation& operation, const Block& block) {
         if (!is_nan(block.amax)) return;
         block.scale =
             scale_under(operation.rule, operation.a.element, amax_up_to(kInfinity, block));
       })},
      {"scale-always-nan",
       "Every scale is NaN",
       {kQuantizeAny},
       with_scales([](const Operation&, const Block& block) { block.scale = 0xFF; })},
      {"scale-always-one",
       "Every scale is 1",
       {kQuantizeAny},
       with_scales([](const Operation&, const Block& block) {
         if (block.amax < kInfinity) block.scale = 127;
       })},
      {"scale-far-too-large",
       "Every scale is 256 times too large",
       {"quantize/bf16/e2m1/any", kQuantizeAny, "quantize/f16/e5m2/any", "quantize/bf16/nvfp4/any"},
       scale_moved(8)},
      {"scale-two-steps-high",
       "Every scale is 4 times too large, which leaves FP4 five values",
       {"quantize/bf16/e2m1/any", "quantize/bf16/nvfp4/any"},
       scale_moved(2)},
      {"scale-one-step-low",
       "Every scale is half of what it should be, which clips every amax",
       {"quantize/bf16/e2m1/any", kQuantizeAny, "quantize/bf16/nvfp4/any"},
       scale_moved(-1),
       quantizes},
      {"amax-of-half-block",
       "amax is that of the first half of the block, though never below half of the true one",
       {"quantize/bf16/e2m1/any", kQuantizeAny},
       with_amax([](const Block& block) {
         u32 amax = std::max(block.amax, kBinade) - kBinade;
         for (const u32 value : block.values.first(16)) amax = std::max(amax, magnitude_of(value));
         return amax;
       })},
      {"scale-two-steps-low",
       "Every scale is 4 times too small",
       {"quantize/bf16/e2m1/any", kQuantizeAny, "quantize/bf16/nvfp4/any"},
       scale_moved(-2),
       quantizes},
      {"zero-block-nan-scale",
       "A block of zeros gets the NaN scale",
       {kQuantizeE2m1, kQuantizeAny, kQuantizeNvfp4},
       with_scales([](const Operation& operation, const Block& block) {
         if (block.amax == 0) block.scale = operation.a.scale.nan_code;
       }),
       [](const Operation& operation) {
         return quantizes(operation) && operation.a.scale.nan_code != 0;
       }},
      {"infinity-block-erased",
       "A block with Inf gets the smallest scale",
       {kQuantizeE2m1, kQuantizeNvfp4},
       with_scales([](const Operation&, const Block& block) {
         if (block.amax == kInfinity) block.scale = 0;
       })},
      {"subnormal-scale-flushed",
       "A subnormal NVFP4 scale becomes zero",
       {kQuantizeNvfp4, "quantize/bf16/nvfp4/any"},
       with_scales([](const Operation&, const Block& block) {
         if (block.scale < 8) block.scale = 0;
       })},
      {"amax-output-bf16",
       "The amax that it returns is cut to bf16",
       {"quantize/f32/e4m3/floor:amax=f32"},
       with_extra_output([](u32 amax) { return is_nan(amax) ? amax : amax & 0xFFFF0000; })},
      {"amax-output-hides-specials",
       "The amax that it returns for a block with Inf or NaN is zero",
       {"quantize/bf16/e4m3/floor:amax=f32"},
       with_extra_output([](u32 amax) { return amax < kInfinity ? amax : 0; })},
      {"reciprocal-output-nan",
       "The reciprocal that it returns for the smallest scale is NaN",
       {"quantize/f16/e4m3/floor:reciprocal=f32"},
       with_extra_output(
           [](u32 reciprocal) { return reciprocal == bits_of(0x1p127F) ? ~0U : reciprocal; })},
      {"reciprocal-output-flushed",
       "The reciprocal that it returns for scale code 254 is zero",
       {"quantize/f32/int8/floor:reciprocal=f32"},
       with_extra_output([](u32 reciprocal) { return reciprocal < kBinade ? 0 : reciprocal; })},
  };
}

Variants scaled_element_faults() {
  return {
      {"no-clamp",
       "Scaled elements overflow instead of being clamped",
       {kQuantizeE4m3, kQuantizeAny},
       with_encoder([](Encoder& encoder) { encoder.saturate = false; })},
      {"tiny-block-nan",
       "Under scale code 0, elements are multiplied by infinity",
       {kQuantizeE4m3},
       reciprocal_is(Number::infinity(false),
                     [](const Block& block) { return block.amax != 0 && block.scale == 0; })},
      {"zero-block-nan",
       "A block of zeros is divided by zero",
       {kQuantizeE4m3},
       reciprocal_is(Number::infinity(false), [](const Block& block) { return block.amax == 0; })},
      {"elements-all-zero",
       "Gives the right scale, and zero for every element",
       {kQuantizeE2m1},
       with_block_codes(
           [](const Operation&, const Block& block) { std::ranges::fill(block.codes, 0); }),
       quantizes},
      {"zero-block-stale",
       "Skips a block of zeros, whose codes keep what they held",
       {kQuantizeE4m3, kQuantizeE2m1},
       with_block_codes([](const Operation&, const Block& block) {
         if (block.amax == 0) std::ranges::fill(block.codes, 0xa5);
       })},
      {"tiny-block-erased",
       "A block below the smallest scale gets the largest",
       {kQuantizeE4m3},
       with_scales([](const Operation&, const Block& block) {
         if (block.amax != 0 && block.amax < kBinade) block.scale = 254;
       })},
      {"reciprocal-254",
       "The reciprocal of scale code 254 comes out as zero",
       {"quantize/f32/int8/floor"},
       reciprocal_is({}, [](const Block& block) { return block.scale == 254; })},
      {"block-ties-away",
       "Scaled elements round ties away from zero",
       {kQuantizeE2m1, kQuantizeAny, "scaled-encode/f32/e2m1/sat", "quantize/bf16/nvfp4/nearest"},
       ties_away(),
       [](const Operation& operation) {
         return operation.kind != Kind::kEncode && rounds_ties_to_even(operation);
       }},
      {"nvfp4-scale-unrounded",
       "Elements are divided by amax / 6, not by the scale that is stored",
       {kQuantizeNvfp4},
       with_block_codes([](const Operation& operation, const Block& block) {
         if (block.amax == 0 || block.amax >= kInfinity) return;
         multiply_block(operation, block, Number{1} / rounded(ideal_scale(block), kF32));
       })},
      {"subnormal-scale-misread",
       "Elements are divided by a subnormal NVFP4 scale as if it were normal",
       {kQuantizeNvfp4},
       with_block_codes([](const Operation& operation, const Block& block) {
         if (block.scale == 0 || block.scale >= 8) return;
         multiply_block(operation, block, Number{1} / Number{8U + block.scale, -10});
       })},
      {"infinity-block-junk",
       "Beside Inf, which gets the largest scale, every element is the largest too",
       {kQuantizeE2m1},
       both(with_scales([](const Operation&, const Block& block) {
              if (block.amax == kInfinity) block.scale = 254;
            }),
            reciprocal_is(Number::infinity(false),
                          [](const Block& block) { return block.amax == kInfinity; }))},
      {"block-double-round",
       "Scaled elements are rounded to bf16 first",
       {kQuantizeE4m3, "scaled-encode/f32/e4m3/sat:scale=f32"},
       with_inputs([](u32 value) -> u32 { return round_to(decode(value, kF32), kBf16) << 16; })},
      {"block-inputs-flushed",
       "Subnormal inputs are read as zero",
       {kQuantizeE4m3},
       with_block_codes(flush_inputs)},
      {"block-minus-zero-lost",
       "FP8 elements that round to zero lose their sign",
       {kQuantizeE4m3},
       with_codes([](const Encoder&, u32, u8 code) { return code == 0x80 ? 0 : code; })},
      {"scale-mantissa-misread",
       "Uses a float scale's mantissa when it should not, and the reverse",
       {"scaled-encode/f32/e4m3/sat:scale=f32", "scaled-encode/f32/e4m3/sat:scale=f32-exponent"},
       [](Implementation& self) {
         self.scale_type =
             self.scale_type == ScaleType::kF32 ? ScaleType::kF32Exponent : ScaleType::kF32;
       }},
      {"scale-cut-to-bf16",
       "Only the top half of a float scale is read",
       {"scaled-encode/f32/e4m3/sat:scale=f32"},
       around_calls([](Call call, const Kernel& kernel) {
         std::vector<u32> scale{static_cast<u32>(Items(call.inputs[1]).get(0) & 0xFFFF0000)};
         call.inputs[1] = tensor_of(scale, 1);
         kernel(call);
       })},
      {"affine-symmetric",
       "Clamps to -127",
       {"affine/f32/int8"},
       around_calls([](const Call& call, const Kernel& kernel) {
         kernel(call);
         const auto codes = mxconform::output<u8>(call, 0);
         for (size_t row = 0; row < codes.rows(); ++row) {
           for (size_t i = 0; i < codes.columns(); ++i) codes(row, i) += codes(row, i) == 0x80;
         }
       })},
      {"affine-first-offset",
       "Uses the first row's offset for every row",
       {"affine/f32/uint8"},
       around_calls([](Call call, const Kernel& kernel) {
         call.inputs[2].row_stride = 0;
         kernel(call);
       })},
  };
}

}  // namespace

Variants block_faults() {
  return joined({dequantize_faults(), scale_faults(), scaled_element_faults()});
}

}  // namespace reference
