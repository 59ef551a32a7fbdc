// What is open in scales, special blocks, shapes and layouts.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <stdexcept>

#include "choices.hpp"
#include "reference/tensors.hpp"

namespace reference {
namespace {

constexpr std::initializer_list<const char*> kFloor = {"quantize/f32/e4m3/floor",
                                                       "quantize/bf16/e2m1/floor"};
constexpr std::initializer_list<const char*> kNarrowResults = {
    "dequantize/e5m2/f16", "dequantize/int8/bf16", "dequantize/e4m3/f32"};

void rceil_in_f32(const Operation& operation, const Block& block) {
  if (block.amax >= kInfinity) return;
  const Format& element = operation.a.element;
  const Number reciprocal = rounded(Number{1} / decode(element.largest_code, element), kF32);
  const u32 ratio = round_to(decode(block.amax, kF32) * reciprocal, kF32);
  block.scale = encode({kE8m0, true, Rounding::kUpward}, ratio);
}

// Below 2^-127 the scale would leave the range of E8M0.
bool is_tiny(const Operation& operation, const Block& block) {
  return block.amax != 0 && block.amax < round_to({1, operation.a.element.emax() - 127}, kF32);
}

void scale_by_finite_values(const Operation& operation, const Block& block) {
  block.scale =
      scale_under(operation.rule, operation.a.element, amax_up_to(kF32.largest_code, block));
}

double as_double(const Number& number) { return std::bit_cast<double>(round_to(number, kF64)); }

// Of the scales within three binades, the largest that gives the least sum of errors to `kPower`.
template <int kPower>
void search_for_least_error(const Operation& operation, const Block& block) {
  if (block.amax >= kInfinity) return;
  const Format& format = operation.a.scale;
  const auto error_under = [&](int scale) {
    double sum = 0;
    for (const u32 bits : block.values) {
      const double quotient = std::abs(float_of(bits)) / as_double(decode(scale, format));
      const Format& element = operation.a.element;
      const int last_place = std::max(std::ilogb(quotient), element.emin()) - element.mantissa_bits;
      const double kept =
          std::min(std::ldexp(std::round(std::ldexp(quotient, -last_place)), last_place),
                   as_double(decode(element.largest_code, element)));
      sum += std::pow(std::abs(quotient - kept) * as_double(decode(scale, format)), kPower);
    }
    return sum;
  };
  const int reach = 3 << format.mantissa_bits;
  const int last = std::min<int>(block.scale + reach, format.largest_code);
  double least = std::numeric_limits<double>::infinity();
  for (int scale = std::max(static_cast<int>(block.scale) - reach, format.is_e8m0() ? 0 : 1);
       scale <= last; ++scale) {
    const double error = error_under(scale);
    if (error <= least) block.scale = scale;
    least = std::min(least, error);
  }
}

Change scale_from_floor(int steps) {
  return with_scales([steps](const Operation& operation, const Block& block) {
    if (block.amax >= kInfinity || is_tiny(operation, block)) return;
    block.scale =
        std::clamp(scale_under(Rule::kFloor, operation.a.element, block.amax) + steps, 0, 254);
  });
}

// Both scales are multiplied first, and rounded to the result's type.
void round_combined_scale(Implementation& self) {
  self.has_tensor_scale = false;
  self.around = [self](const Call& call, const Kernel&) {
    const Number tensor_scale = decode(Items(call.inputs[2]).get(0), kF32);
    Implementation combined = self;
    combined.decode = [&](u64 code, const Format& format) {
      const Number value = decode(code, format);
      return format == self.a.scale ? rounded(value * tensor_scale, self.values) : value;
    };
    kernel_of(combined)(call);
  };
}

void keep_infinities(const Operation& operation, const Block& block) {
  for (size_t i = 0; i < block.codes.size(); ++i) {
    if (magnitude_of(block.values[i]) != kInfinity) continue;
    block.codes[i] = encode({operation.a.element, false}, block.values[i]);
  }
}

// Throws on a call outside the declaration, so that a case which ignores it cannot pass.
void accept_only_tiles(Implementation& self) {
  self.shapes = {.rows = {16, 256}, .length = {128, 1024}, .alignment = 16, .contiguous = 1};
  const bool is_gemm = self.kind == Kind::kGemm;
  if (is_gemm) self.shapes.columns = {8, 64};
  self.around = [shapes = self.shapes, is_gemm](const Call& call, const Kernel& kernel) {
    const auto fits = [](size_t size, mxconform_extent extent) {
      return size % extent.multiple == 0 && size <= extent.most;
    };
    const auto is_plain = [](const mxconform_tensor& tensor) {
      return reinterpret_cast<std::uintptr_t>(tensor.data) % 16 == 0 && tensor.column_stride == 1 &&
             tensor.row_stride == tensor.columns;
    };
    if (!fits(call.outputs[0].rows, shapes.rows) || !fits(call.length, shapes.length) ||
        (is_gemm && !fits(call.outputs[0].columns, shapes.columns)) ||
        !std::all_of(call.inputs, call.inputs + call.input_count, is_plain) ||
        !std::all_of(call.outputs, call.outputs + call.output_count, is_plain)) {
      throw std::invalid_argument("called with a shape that it does not accept");
    }
    kernel(call);
  };
}

bool leaves_rule_open(const Operation& operation) {
  return quantizes(operation) && operation.rule == Rule::kAny && operation.a.scale.is_e8m0();
}

bool dequantizes(const Operation& operation) { return operation.kind == Kind::kDequantize; }

Variants rule_choices() {
  constexpr const char* kAny = "quantize/f32/e4m3/any";
  return {
      {"rule-floor",
       "The scale rule `floor`, declared and not",
       {"quantize/f16/e3m2/floor", kAny},
       with_rule(Rule::kFloor)},
      {"rule-ceil",
       "The scale rule `ceil`, declared and not",
       {"quantize/f32/e2m1/ceil", "quantize/bf16/int8/ceil", kAny},
       with_rule(Rule::kCeil),
       leaves_rule_open},
      {"rule-even",
       "The scale rule `even`, declared and not",
       {"quantize/f32/e2m1/even", "quantize/bf16/e5m2/even", kAny},
       with_rule(Rule::kEven),
       leaves_rule_open},
      {"rule-rceil",
       "The scale rule `rceil`, declared and not",
       {"quantize/f32/e2m3/rceil", "quantize/f16/e2m1/rceil", kAny},
       with_rule(Rule::kRceil),
       leaves_rule_open},
      {"rule-rceil-f32",
       "`rceil` computed as amax x (1 / largest) in float32",
       {"quantize/f32/e4m3/rceil", "quantize/f32/e2m1/rceil", "quantize/f32/int8/rceil", kAny},
       with_scales(rceil_in_f32)},
      {"rule-one-above-floor",
       "Every scale is twice floor's",
       {kAny, "quantize/bf16/e2m1/any"},
       scale_from_floor(1)},
      {"rule-with-headroom", "Every FP8 scale is four times floor's", {kAny}, scale_from_floor(2)},
      {"rule-least-error",
       "Searches for the scale with the least squared error",
       {"quantize/f16/e2m1/any", "quantize/f16/e4m3/any", "quantize/f16/nvfp4/any"},
       with_scales(search_for_least_error<2>)},
      {"rule-least-absolute-error",
       "Searches for the scale with the least absolute error",
       {"quantize/f16/e2m1/any", "quantize/f16/nvfp4/any"},
       with_scales(search_for_least_error<1>)},
      {"rule-amax-floor",
       "`rceil` of an amax that is at least 1e-4, as in DeepGEMM",
       {kAny, "quantize/bf16/e2m1/any"},
       with_scales([](const Operation& operation, const Block& block) {
         if (block.amax >= kInfinity) return;
         block.scale =
             scale_under(Rule::kRceil, operation.a.element, std::max(block.amax, bits_of(1e-4F)));
       })},
      {"rule-of-its-own",
       "The scale steps up at a point that no known rule uses",
       {kAny, "quantize/bf16/e2m1/any"},
       with_scales([](const Operation& operation, const Block& block) {
         if (block.amax >= kInfinity) return;
         block.scale = scale_under(Rule::kFloor, operation.a.element, block.amax + 0x300000);
       })},
  };
}

Variants special_block_choices() {
  return {
      {"pto-ocp", "Inf counts as 2^128 and saturates, as under PTO's rule OCP", kFloor,
       with_scales([](const Operation& operation, const Block& block) {
         if (block.amax == kInfinity) block.scale = 255 - operation.a.element.emax();
       })},
      {"pto-nv",
       "A block with Inf gets the largest scale, as under PTO's rule NV",
       {"quantize/f32/e4m3/rceil", "quantize/bf16/e2m1/rceil"},
       with_scales([](const Operation&, const Block& block) {
         if (block.amax == kInfinity) block.scale = 254;
       })},
      {"specials-in-elements",
       "Inf and NaN stay in their elements, under the scale of the rest",
       {"quantize/f32/e5m2/floor", "quantize/bf16/e4m3/floor"},
       both(with_scales(scale_by_finite_values), with_block_codes(keep_infinities))},
      {"nan-block-any-codes", "The elements under a NaN scale are arbitrary", kFloor,
       with_block_codes([](const Operation& operation, const Block& block) {
         if (decode(block.scale, operation.a.scale).kind != Number::kNan) return;
         for (size_t i = 0; i < block.codes.size(); ++i) {
           block.codes[i] = noise_of(block.values[i] + i) >> (8 - operation.a.element.bits);
         }
       }),
       quantizes},
      {"nan-saturates",
       "amax skips NaN, which gives the largest FP4 value, as NVIDIA's instruction does",
       {"quantize/bf16/e2m1/floor"},
       both(with_scales(scale_by_finite_values),
            with_inputs([](u32 value) { return is_nan(value) ? kInfinity : value; }))},
      {"nvfp4-nan-saturates",
       "The same in NVFP4, where the scale of the other values may round to zero",
       {"quantize/bf16/nvfp4/nearest"},
       both(with_scales([](const Operation& operation, const Block& block) {
              const Number amax = decode(amax_up_to(kInfinity, block), kF32);
              block.scale = encode({operation.a.scale}, round_to(amax / Number{6}, kF32));
            }),
            with_inputs([](u32 value) { return is_nan(value) ? kInfinity : value; }))},
      {"nvfp4-scale-normal",
       "An NVFP4 scale is at least 2^-6",
       {"quantize/f32/nvfp4/nearest", "quantize/bf16/nvfp4/nearest:tensor-scale=f32"},
       with_scales([](const Operation&, const Block& block) {
         block.scale = std::max<u32>(block.scale, 8);
       })},
      {"zero-block-unit-scale", "A block of zeros gets the scale 1", kFloor,
       with_scales([](const Operation&, const Block& block) {
         if (block.amax == 0) block.scale = 127;
       })},
      {"tiny-block-normal-scale", "A scale that would be below 2^-127 becomes 2^-126", kFloor,
       with_scales([](const Operation& operation, const Block& block) {
         if (is_tiny(operation, block)) block.scale = 1;
       })},
      {"tiny-block-flushed", "A block whose scale would be below 2^-127 becomes zeros", kFloor,
       with_block_codes([](const Operation& operation, const Block& block) {
         if (!is_tiny(operation, block)) return;
         for (u8& code : block.codes) code &= operation.a.element.sign_bit();
       })},
  };
}

Variants tensor_choices() {
  return {
      {"products-toward-zero",
       "A product that the result cannot hold is cut, or gives the largest value", kNarrowResults,
       with_result_rounding([](const Number& product, const Format& format) {
         return round_to(product, format, Rounding::kTowardZero);
       }),
       dequantizes},
      {"products-away-from-zero",
       "A product that the result cannot hold gives the larger neighbour", kNarrowResults,
       with_result_rounding([](const Number& product, const Format& format) {
         return round_to(product, format,
                         product.negative ? Rounding::kDownward : Rounding::kUpward);
       }),
       dequantizes},
      {"nvfp4-by-reciprocal",
       "NVFP4 elements are multiplied by a float32 reciprocal",
       {"quantize/f32/nvfp4/nearest", "quantize/bf16/nvfp4/any"},
       with_block_codes([](const Operation& operation, const Block& block) {
         const Number reciprocal =
             rounded(Number{1} / decode(block.scale, operation.a.scale), kF32);
         if (reciprocal.is_finite()) multiply_block(operation, block, reciprocal);
       })},
      {"nvfp4-scales-combined",
       "The block's scale times the tensor's is rounded to the result's type",
       {"dequantize/nvfp4/f32:tensor-scale=f32", "dequantize/nvfp4/bf16:tensor-scale=f32",
        "dequantize/nvfp4/f16:tensor-scale=f32"},
       round_combined_scale},
      {"padding-left-alone",
       "The padding of a scale table is not written: it arrives as zeros, or its owner asks for "
       "none",
       {"quantize/bf16/e2m1/floor:scales=cublas:padding=zero",
        "quantize/bf16/e2m1/floor:scales=aiter-256"},
       [](Implementation& self) { self.fills_padding = false; }},
      {"own-layout",
       "Scales lie where the adapter's own function says",
       {"quantize/f32/e2m1/floor:scales=own", "dequantize/e4m3/f32:scales=own",
        "gemm/e4m3/e2m1/f32:a-scales=own:b-scales=own"},
       unchanged()},
      {"declared-shapes",
       "Accepts only aligned, contiguous, whole tiles",
       {"quantize/bf16/e4m3/floor", "dequantize/e2m1/f32:pack=low-first", "pack/e2m1",
        "dot/e4m3/e4m3/f32", "gemm/e4m3/e4m3/f32"},
       accept_only_tiles},
  };
}

}  // namespace

Variants block_choices() {
  return joined({rule_choices(), special_block_choices(), tensor_choices()});
}

}  // namespace reference
