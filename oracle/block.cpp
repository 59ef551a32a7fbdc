#include "oracle/block.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "oracle/convert.hpp"
#include "oracle/dyadic.hpp"
#include "oracle/exact.hpp"

namespace mxconform {
namespace {

constexpr int kLargestScale = static_cast<int>(kE8m0.largest_code());
// Some libraries put a floor under amax; DeepGEMM's is 1e-4.
constexpr int kAmaxFloorExponent = -13;
// Room for a search that measures its errors in bf16, or in another norm.
constexpr double kErrorMargin = 1.25;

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
  const bool is_named = operation.rule == ScaleRule::kNearest;
  const Clause& clause = is_named ? clause::kDeclaredScale : clause::kScaleNearAmax;
  // The results of stochastic rounding are both neighbours.
  Permitted permitted = encode_quotient(amax, divisor, scale, Overflow::kSaturate,
                                        is_named ? Rounding::kTiesToEven : Rounding::kStochastic)
                            .under(clause);
  if (compare_magnitudes(amax, divisor.times_power_of_two(scale.emin())) >= 0) return permitted;
  // Libraries differ on what stands in for a scale of zero, and on whether one may be subnormal.
  if (permitted.contains(0))
    return Permitted(scale, clause::kFiniteScale).add_all_but_nan().open(choice::kTinyBlock);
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

// |value| / divisor, to at least 24 bits. Machine integers, since a sweep may ask of every block.
Dyadic quotient_of(const Format& source, Bits value, Bits divisor) {
  const Dyadic above = dyadic_of(source, value & source.magnitude_mask());
  const Dyadic below = dyadic_of(kF32, divisor);
  const int shift = 56 - std::bit_width(static_cast<Bits>(above.count));
  return {(above.count << shift) / below.count, above.unit - shift - below.unit};
}

int binade_of(Dyadic number) {
  return std::bit_width(static_cast<Bits>(number.count)) - 1 + number.unit;
}

// How far `number` x 2^power lies from the format's grid, in the number's own unit.
std::int64_t rounding_error(Dyadic number, int power, const Format& format) {
  const int last_place = std::max(binade_of(number), format.emin() - power) - format.mantissa_bits;
  const std::int64_t step = std::int64_t{1} << std::clamp(last_place - number.unit, 0, 62);
  return std::min(number.count % step, step - number.count % step);
}

double as_double(Dyadic number) {
  return std::ldexp(static_cast<double>(number.count), number.unit);
}

// How many steps the scale lies above that of MX 6.3.
int steps_above_floor(const Operation& operation, Bits amax, Bits divisor) {
  return operation.a.element->emax() - binade_of(quotient_of(*operation.value, amax, divisor));
}

struct BlockError {
  double absolute = 0;
  double squared = 0;
};

// Of the finite values. Doubles will do beside kErrorMargin.
BlockError error_under(const Operation& operation, std::span<const std::uint32_t> values,
                       Bits divisor) {
  const Format& source = *operation.value;
  const Format& element = *operation.a.element;
  const double limit = as_double(dyadic_of(element, element.largest_code()));
  const double unit = as_double(dyadic_of(kF32, divisor));
  BlockError sum;
  for (const Bits value : values) {
    if ((value & source.magnitude_mask()) == 0 || !source.is_finite(value)) continue;
    const Dyadic quotient = quotient_of(source, value, divisor);
    const double excess = as_double(quotient) - limit;
    const double error =
        unit *
        (excess > 0 ? excess : as_double({rounding_error(quotient, 0, element), quotient.unit}));
    sum.absolute += error;
    sum.squared += error * error;
  }
  return sum;
}

// The largest scale that libraries give a block as a floor, however small its values are.
Bits highest_floor(const Operation& operation, Bits amax) {
  const Format& scale = *operation.a.block->scale;
  const Format& element = *operation.a.element;
  if (operation.a.is_nvfp4()) return power_of_two_code(scale, scale.emin());
  // Below the smallest scale, a block may count as zeros, whose scale is often 1.
  const bool is_tiny = binade_of(dyadic_of(*operation.value, amax)) - element.emax() < scale.emin();
  return power_of_two_code(scale, is_tiny ? 0 : kAmaxFloorExponent - element.emax());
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
  if (operation.a.is_nvfp4())
    return permitted_nvfp4_scale(operation, value_of(source, amax), tensor_scale);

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
    for (const auto arithmetic :
         {RceilArithmetic::kFloatDivision, RceilArithmetic::kFloatReciprocal}) {
      add(scale_under(operation.rule, source, amax, *operation.a.element, arithmetic));
    }
  }
  return permitted;
}

bool is_special_block(const Permitted& scales) {
  // NVFP4's subnormal scales are a choice too, but ordinary blocks get them.
  return scales.choice() != nullptr && (scales.codes().empty() || &scales.format() == &kE8m0);
}

bool clips_block(const Operation& operation, std::span<const std::uint32_t> values, Bits amax,
                 Bits divisor, Bits usual) {
  if (steps_above_floor(operation, amax, divisor) >= 0) return false;
  const BlockError error = error_under(operation, values, divisor);
  const BlockError usual_error = error_under(operation, values, usual);
  return error.absolute > kErrorMargin * usual_error.absolute &&
         error.squared > kErrorMargin * usual_error.squared;
}

bool loses_values(const Operation& operation, std::span<const std::uint32_t> values, Bits amax,
                  Bits scale, Bits divisor) {
  const Format& source = *operation.value;
  const Format& element = *operation.a.element;
  const int steps = steps_above_floor(operation, amax, divisor);
  // A rule may leave a quarter of the element's binades unused.
  const int headroom = std::max(1, (element.emax() - element.emin()) / 4);
  if (steps <= headroom || scale <= highest_floor(operation, amax)) return false;
  // A search for the least error may come upon a large scale that happens to lose nothing.
  return std::ranges::any_of(values, [&](Bits value) {
    const Dyadic quotient = quotient_of(source, value, divisor);
    return rounding_error(quotient, 0, element) > 2 * rounding_error(quotient, steps - 1, element);
  });
}

const Clause& broken_in_special_block(const Operation& operation, Bits amax, Bits scale, Bits value,
                                      Bits code) {
  const Format& source = *operation.value;
  const Format& element = *operation.a.element;
  if (code > element.last_code()) return clause::kBlockElements;
  // Inf and NaN are at least seen, and such a block may have a NaN scale anyway.
  if (!element.is_finite(code)) {
    if (!source.is_finite(amax))
      return source.is_nan(value) ? clause::kNanKept : clause::kSpecialBlock;
    return amax == 0 ? clause::kZerosKept : clause::kSpecialValues;
  }
  const Exact result = value_of(element, code);
  if (source.is_nan(value)) {
    // What NVIDIA's and AMD's instructions make of NaN, where the element has none.
    const bool saturates = !element.has_nan() && compare_magnitudes(result, largest(element)) >= 0;
    return saturates ? clause::kNanKept : clause::kNanNotHidden;
  }
  if (source.is_infinity(value)) {
    // Inf may be read as the power of two above the largest value.
    const bool is_huge = !result.is_zero() && result.floor_log2() >= element.emax() &&
                         result.negative == source.is_negative(value);
    return is_huge ? clause::kSpecialBlock : clause::kSpecialValues;
  }
  if (!result.is_zero()) return amax == 0 ? clause::kBlockElements : clause::kSpecialValues;
  // Kernels flush a tiny block, a subnormal value, and the reciprocal of the scale that Inf gets.
  const bool scales_infinity =
      !operation.a.is_nvfp4() && scale >= power_of_two_code(kE8m0, source.emax() - element.emax());
  const bool may_underflow = source.is_finite(amax) || scales_infinity ||
                             (value & source.magnitude_mask()) <= source.mantissa_mask();
  return may_underflow ? clause::kSpecialBlock : clause::kSpecialValues;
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

Permitted permitted_special_amax(const Format& source, std::span<const std::uint32_t> values) {
  Permitted permitted(kF32, clause::kBlockStatistics);
  permitted.add_nan();  // it hides nothing, of Inf either
  Bits amax = 0;
  for (const Bits value : values) {
    // A maximum may skip NaN, as fmax does.
    if (!source.is_nan(value)) amax = std::max(amax, value & source.magnitude_mask());
  }
  return permitted.add(source.is_infinity(amax) ? kF32.infinity_code()
                                                : amax_as_float(source, amax));
}

Permitted permitted_special_reciprocal(Bits scale) {
  Permitted permitted(kF32, clause::kBlockStatistics);
  permitted.add(reciprocal_as_float(scale));
  // Kernels that read the code 0 as zero avoid dividing by it, and 2^-127 may be flushed.
  if (scale == 0) permitted.add(kFloatOne);
  if (scale == 0 || scale == kE8m0.largest_code()) permitted.add(0);
  return permitted;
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
