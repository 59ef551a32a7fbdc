#include "oracle/block.hpp"

#include <algorithm>

#include "oracle/convert.hpp"
#include "oracle/dyadic.hpp"
#include "oracle/exact.hpp"

namespace mxconform {
namespace {

constexpr int kLargestScale = static_cast<int>(kE8m0.largest_code());

constexpr RceilArithmetic kRceilArithmetics[] = {
    RceilArithmetic::kExact, RceilArithmetic::kFloatDivision, RceilArithmetic::kFloatReciprocal};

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
    case ScaleRule::kV11: {
      // Its equation 4, read second-hand: as `even`, but E4M3 also steps up where it would give
      // NaN.
      const Exact rounded =
          round_to_multiple(amax, binade - element.mantissa_bits, Rounding::kTiesToEven);
      const bool overflows = compare_magnitudes(rounded.times_power_of_two(element.emax() - binade),
                                                largest(element)) > 0;
      return binade - element.emax() + (overflows ? 1 : 0);
    }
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

Permitted any_for_tiny_block(const Format& scale) {
  return Permitted(scale, clause::kFiniteScale).add_all_but_nan().open(choice::kTinyBlock);
}

// A power of two in a float, as DeepGEMM and torchao can give it.
Permitted permitted_power(const Operation& operation, const Exact& amax) {
  const Format& scale = *operation.a.block->scale;
  Permitted permitted(scale, clause::kDeclaredScale);
  for (const auto arithmetic : kRceilArithmetics) {
    const int exponent = scale_exponent(operation.rule, amax, *operation.a.element, arithmetic);
    if (exponent < scale.emin()) return any_for_tiny_block(scale);
    permitted.add(power_of_two_code(scale, std::min(exponent, scale.emax())));
  }
  return permitted;
}

// Kernels multiply by a rounded reciprocal of the largest element.
Permitted permitted_wide_scale(const Exact& ideal, const Format& scale, const Clause& clause) {
  constexpr int kLastPlaces = 2;
  if (is_subnormal(ideal, scale)) return any_for_tiny_block(scale);
  const Bits nearest = std::min(nearest_code(ideal, scale), scale.largest_code());
  Permitted permitted = Permitted(scale, clause).add(nearest);
  for (Bits code = nearest - kLastPlaces;
       code <= std::min(nearest + kLastPlaces, scale.largest_code()); ++code)
    permitted.add(code);
  return permitted;
}

// No specification defines it; this is the recipe of NVFP4, and of FP8 under float scales.
Permitted permitted_fine_scale(const Operation& operation, const Exact& amax, Bits tensor_scale) {
  const Format& scale = *operation.a.block->scale;
  const Exact divisor = largest(*operation.a.element) * value_of(kF32, tensor_scale);
  const bool is_named = operation.rule == ScaleRule::kNearest;
  if (!is_named && operation.rule != ScaleRule::kAny) return permitted_power(operation, amax);
  const Clause& clause = is_named ? clause::kDeclaredScale : clause::kScaleNearAmax;
  if (scale.is_wide()) return permitted_wide_scale(amax / divisor, scale, clause);
  // The results of stochastic rounding are both neighbours.
  Permitted permitted = encode_quotient(amax, divisor, scale, Overflow::kSaturate,
                                        is_named ? Rounding::kTiesToEven : Rounding::kStochastic)
                            .under(clause);
  if (compare_magnitudes(amax, divisor.times_power_of_two(scale.emin())) >= 0) return permitted;
  // Libraries differ on what stands in for a scale of zero, and on whether one may be subnormal.
  if (permitted.contains(0)) return any_for_tiny_block(scale);
  return permitted.add(power_of_two_code(scale, scale.emin())).open(choice::kTinyBlock);
}

// Every result from the one below `value` - `slack` to the one above `value` + `slack`.
Permitted widen_within(const Exact& value, const Exact& slack, const Format& result) {
  const auto magnitudes_of = [&](const Exact& end) {
    return widen(end.negative ? Exact() : end, result, clause::kBlockValue);
  };
  const Bits first = magnitudes_of(value.magnitude() - slack).codes().front();
  const Bits last = magnitudes_of(value.magnitude() + slack).codes().back();
  const Bits sign = value.negative ? result.sign_bit() : 0;
  Permitted permitted(result, clause::kBlockValue);
  // The nearest goes first.
  permitted.add(nearest_code(value.magnitude(), result) | sign);
  for (Bits magnitude = first; magnitude <= last; ++magnitude) permitted.add(magnitude | sign);
  return first == 0 ? permitted.warn_on(sign ^ result.sign_bit()) : permitted;
}

}  // namespace

Permitted dequantize(const BlockFormat& block, Bits scale, Bits code, const Format& result,
                     Bits tensor_scale) {
  if (block.scale->is_nan(scale)) return Permitted(result, clause::kNanScale).add_nan();
  const Exact both_scales = value_of(*block.scale, scale) * value_of(kF32, tensor_scale);
  const Exact element = value_of(*block.element, code);
  const Exact value = both_scales * element;
  if ((tensor_scale & kF32.mantissa_mask()) == 0 || !value.is_finite() || value.is_zero())
    return widen(value, result, clause::kBlockValue);
  // The two scales may be multiplied in the result's type. In float32 one more rounding is allowed,
  // for kernels that divide by the tensor scale's reciprocal.
  const Exact rounded_as =
      is_subnormal(both_scales, result) ? Exact::power_of_two(result.emin()) : both_scales;
  const int error_exponent = -result.mantissa_bits - (&result == &kF32 ? 0 : 1);
  return widen_within(value, (rounded_as * element.magnitude()).times_power_of_two(error_exponent),
                      result);
}

int scale_under(ScaleRule rule, const Format& source, Bits amax, const Format& element,
                RceilArithmetic arithmetic) {
  return std::min(scale_exponent(rule, value_of(source, amax), element, arithmetic) + kE8m0.bias,
                  kLargestScale);
}

Permitted permitted_scale(const Operation& operation, Bits amax, Bits tensor_scale) {
  const Format& source = *operation.value;
  Permitted special(*operation.a.block->scale, clause::kZerosKept);
  if (amax == 0) return special.add_all_but_nan().open(choice::kZeroBlock);
  if (!source.is_finite(amax)) {
    return special.add_everything()
        .under(clause::kUsableScale)
        .open(source.is_nan(amax) ? choice::kNanBlock : choice::kInfinityBlock);
  }
  if (operation.a.has_fine_scale())
    return permitted_fine_scale(operation, value_of(source, amax), tensor_scale);

  const int scale = scale_under(operation.rule, source, amax, *operation.a.element);
  Permitted permitted(
      kE8m0, operation.rule == ScaleRule::kAny ? clause::kScaleNearFloor : clause::kDeclaredScale);
  if (scale < 0)
    return permitted.add(0).add(1).under(clause::kScaleNearFloor).open(choice::kTinyBlock);
  const auto add = [&](int code) { permitted.add(std::clamp(code, 0, kLargestScale)); };
  add(scale);
  if (operation.rule == ScaleRule::kAny) {
    add(scale + 1);
    add(scale - 1);
  } else if (operation.rule == ScaleRule::kRceil) {
    for (const auto arithmetic : kRceilArithmetics) {
      add(scale_under(operation.rule, source, amax, *operation.a.element, arithmetic));
    }
  }
  return permitted;
}

bool is_special_block(const Permitted& scales) {
  // Subnormal scales of one byte are a choice too, but ordinary blocks get them.
  return scales.choice() != nullptr && (scales.codes().empty() || &scales.format() == &kE8m0);
}

std::optional<Bits> divisor_under(const BlockFormat& block, Bits scale, Bits tensor_scale) {
  if (scale > block.scale->largest_code()) return std::nullopt;
  const Exact divisor = value_of(*block.scale, scale) * value_of(kF32, tensor_scale);
  return divisor.is_zero() ? std::nullopt : std::optional(nearest_code(divisor, kF32));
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
