#include "oracle/block.hpp"

#include <algorithm>

#include "oracle/convert.hpp"
#include "oracle/exact.hpp"

namespace mxconform {
namespace {

constexpr int kLargestScale = static_cast<int>(kE8m0.largest_code());

Exact in_float32(const Exact& value) { return value_of(kF32, nearest_code(value, kF32)); }

int ceil_log2(const Exact& value) {
  const int floor = value.floor_log2();
  return compare_magnitudes(value, Exact::power_of_two(floor)) == 0 ? floor : floor + 1;
}

int scale_exponent(ScaleRule rule, const Exact& amax, const Format& element,
                   RceilArithmetic arithmetic) {
  const int binade = amax.floor_log2();
  switch (rule) {
    case ScaleRule::kCeil:
      return ceil_log2(amax) - element.emax();
    case ScaleRule::kEven:
      return round_to_multiple(amax, binade - element.mantissa_bits, Rounding::kTiesAway)
                 .floor_log2() -
             element.emax();
    case ScaleRule::kRceil: {
      const Exact ratio = arithmetic == RceilArithmetic::kFloatReciprocal
                              ? amax * in_float32(Exact::power_of_two(0) / largest(element))
                              : amax / largest(element);
      // Rounding with no upper limit: the scale is clamped afterwards.
      const Exact rounded = arithmetic == RceilArithmetic::kExact
                                ? ratio
                                : round_to_grid(ratio, kF32, Rounding::kTiesToEven);
      return ceil_log2(rounded.is_zero() ? ratio : rounded);
    }
    default:  // MX 6.3
      return binade - element.emax();
  }
}

// NVFP4 has no specification; this is the recipe that NVIDIA describes.
Permitted permitted_nvfp4_scale(const Operation& operation, const Exact& amax, Bits tensor_scale) {
  const Format& scale = *operation.a.block->scale;
  const Exact divisor = largest(*operation.a.element) * value_of(kF32, tensor_scale);
  // Libraries differ on whether a scale may be subnormal.
  if (compare_magnitudes(amax, divisor.times_power_of_two(scale.emin())) < 0) {
    return Permitted(scale, clause::kDeclaredScale).add_everything().open(choice::kTinyBlock);
  }
  const bool is_named = operation.rule == ScaleRule::kNearest;
  // The results of stochastic rounding are both neighbours.
  return encode_quotient(amax, divisor, scale, Overflow::kSaturate,
                         is_named ? Rounding::kTiesToEven : Rounding::kStochastic)
      .under(is_named ? clause::kDeclaredScale : clause::kScaleNearAmax);
}

}  // namespace

Permitted dequantize(const BlockFormat& block, Bits scale, Bits code, const Format& result,
                     Bits tensor_scale) {
  if (block.scale->is_nan(scale)) return Permitted(result, clause::kNanScale).add_nan();
  return widen(
      value_of(*block.scale, scale) * value_of(*block.element, code) * value_of(kF32, tensor_scale),
      result, clause::kBlockValue);
}

int scale_under(ScaleRule rule, const Format& source, Bits amax, const Format& element,
                RceilArithmetic arithmetic) {
  return std::min(scale_exponent(rule, value_of(source, amax), element, arithmetic) + kE8m0.bias,
                  kLargestScale);
}

Permitted permitted_scale(const Operation& operation, Bits amax, Bits tensor_scale) {
  const Format& source = *operation.value;
  if (operation.a.is_nvfp4())
    return permitted_nvfp4_scale(operation, value_of(source, amax), tensor_scale);

  const int scale = scale_under(operation.rule, source, amax, *operation.a.element);
  Permitted permitted(
      kE8m0, operation.rule == ScaleRule::kAny ? clause::kScaleNearFloor : clause::kDeclaredScale);
  if (scale < 0) return permitted.add_everything().open(choice::kTinyBlock);
  const auto add = [&](int code) { permitted.add(std::clamp(code, 0, kLargestScale)); };
  add(scale);
  if (operation.rule == ScaleRule::kAny) {
    add(scale + 1);
    add(scale - 1);
  } else if (operation.rule == ScaleRule::kRceil) {
    for (const auto arithmetic :
         {RceilArithmetic::kFloatDivision, RceilArithmetic::kFloatReciprocal}) {
      add(scale_under(operation.rule, source, amax, *operation.a.element, arithmetic));
    }
  }
  return permitted;
}

std::optional<Bits> divisor_under(const BlockFormat& block, Bits scale, Bits tensor_scale) {
  if (scale > block.scale->largest_code()) return std::nullopt;
  const Exact divisor = value_of(*block.scale, scale) * value_of(kF32, tensor_scale);
  return divisor.is_zero() ? std::nullopt : std::optional(nearest_code(divisor, kF32));
}

Bits amax_as_float(const Format& source, Bits amax) {
  return code_of(value_of(source, amax), kF32);
}

Bits reciprocal_as_float(Bits scale) {
  return code_of(Exact::power_of_two(kE8m0.bias - static_cast<int>(scale)), kF32);
}

Permitted affine(const Format& source, Bits value, Bits scale, std::optional<Bits> offset) {
  const Format& format = offset ? kWholeUint8 : kWholeInt8;
  Permitted permitted(format, clause::kAffine);
  const Exact product = value_of(source, value) * value_of(kF32, scale);
  const Exact addend = offset ? value_of(kF32, *offset) : Exact();
  const Exact lowest = value_of(format, format.sign_bit());
  // The multiplication and the addition may be fused.
  for (const Exact& sum :
       {in_float32(in_float32(product) + addend), in_float32(product + addend)}) {
    if (sum.is_nan())
      return Permitted(format, clause::kAffine).add_everything().open(choice::kFromNan);
    const Exact whole = round_to_multiple(sum, 0, Rounding::kTiesToEven);
    const Exact limit = whole.negative ? lowest : largest(format);
    permitted.add(code_of(compare_magnitudes(whole, limit) > 0 ? limit : whole, format));
  }
  return permitted;
}

}  // namespace mxconform
