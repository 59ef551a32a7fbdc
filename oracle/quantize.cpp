#include "oracle/quantize.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <numeric>
#include <ranges>

#include "oracle/dyadic.hpp"
#include "oracle/exact.hpp"
#include "oracle/notation.hpp"

namespace mxconform {
namespace {

// Some libraries put a floor under amax. DeepGEMM's is 1e-4; vLLM's, for FP8 under a float scale,
// is about 2^-9, which only an element of many binades can afford.
constexpr int kAmaxFloorExponent = -13;
constexpr int kFp8FloorExponent = -8;
// Room for a search that measures its errors in bf16, or in another norm.
constexpr double kErrorMargin = 1.25;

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

// Whether `divisor` cuts more off `amax`, the largest finite value, than MX 6.3 ever does, and
// leaves both the squared and the absolute error of the block clearly above those under `usual`.
bool clips_block(const Operation& operation, std::span<const std::uint32_t> values, Bits amax,
                 Bits divisor, Bits usual) {
  if (steps_above_floor(operation, amax, divisor) >= 0) return false;
  const BlockError error = error_under(operation, values, divisor);
  const BlockError usual_error = error_under(operation, values, usual);
  return error.absolute > kErrorMargin * usual_error.absolute &&
         error.squared > kErrorMargin * usual_error.squared;
}

// Whether a finite block's scale is so large that values are lost which a usual scale keeps.
bool loses_values(const Operation& operation, std::span<const std::uint32_t> values, Bits amax,
                  Bits divisor) {
  const Format& source = *operation.value;
  const Format& element = *operation.a.element;
  const int steps = steps_above_floor(operation, amax, divisor);
  // A rule may leave a quarter of the element's binades unused.
  const int headroom = std::max(1, (element.emax() - element.emin()) / 4);
  if (steps <= headroom) return false;
  // A search for the least error may come upon a large scale that happens to lose nothing.
  return std::ranges::any_of(values, [&](Bits value) {
    const Dyadic quotient = quotient_of(source, value, divisor);
    return rounding_error(quotient, 0, element) > 2 * rounding_error(quotient, steps - 1, element);
  });
}

// In a special block with that amax and scale, what the element `code` breaks by standing for
// `value`, which converts to something else.
const Clause& broken_in_special_block(const Operation& operation, Bits amax, Bits scale, Bits value,
                                      Bits code) {
  const Format& source = *operation.value;
  const Format& element = *operation.a.element;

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
  const bool scales_infinity = !operation.a.has_fine_scale() &&
                               scale >= power_of_two_code(kE8m0, source.emax() - element.emax());
  const bool may_underflow = source.is_finite(amax) || scales_infinity ||
                             (value & source.magnitude_mask()) <= source.mantissa_mask();
  return may_underflow ? clause::kSpecialBlock : clause::kSpecialValues;
}

void add_part(const std::string& listed, const std::string& text, ScaleSet& set) {
  set.list.push_back(listed);
  set.text += (set.text.empty() ? "" : " or ") + text;
}

void add_range(const Format& format, Bits first, Bits last, ScaleSet& set) {
  if (first == last) return add_part(hex(format, first), code_text(format, first), set);
  add_part(hex(format, first) + ".." + hex(format, last),
           code_text(format, first) + " to " + code_text(format, last), set);
}

}  // namespace

BlockRules::BlockRules(QuantizeSteps& steps, std::span<const std::uint32_t> values)
    : operation_(steps.operation()), steps_(steps), values_(values) {
  const Format& source = *operation_.value;
  for (const Bits value : values) {
    const Bits magnitude = value & source.magnitude_mask();
    amax_ = std::max(amax_, magnitude);
    if (source.is_finite(value)) finite_amax_ = std::max(finite_amax_, magnitude);
    has_infinity_ |= source.is_infinity(value);
  }
  by_amax_ = steps.scales_at(amax_).permitted;
  by_finite_amax_ = steps.scales_at(finite_amax_).permitted;
}

Bits BlockRules::scale_of_finite_values() const {
  return by_finite_amax_->codes().empty() ? 0 : by_finite_amax_->codes().front();
}

Bits BlockRules::usual_scale() const {
  const Format& format = by_amax_->format();
  if (amax_ == finite_amax_) return scale_of_finite_values();
  return format.has_nan() ? format.nan_code() : format.largest_code();
}

// The largest scale that libraries give a block as a floor, however small its values are.
Bits BlockRules::highest_floor() const {
  const Format& scale = by_amax_->format();
  const Format& element = *operation_.a.element;
  if (scale.is_wide()) {
    const int floor =
        element.exponent_bits >= kE4m3.exponent_bits ? kFp8FloorExponent : kAmaxFloorExponent;
    return std::ranges::max(
        steps_.scales_at(power_of_two_code(*operation_.value, floor)).permitted->codes());
  }
  if (operation_.a.has_fine_scale()) return power_of_two_code(scale, scale.emin());
  // Below the smallest scale, a block may count as zeros, whose scale is often 1.
  const bool is_tiny =
      binade_of(dyadic_of(*operation_.value, amax_)) - element.emax() < scale.emin();
  return power_of_two_code(scale, is_tiny ? 0 : kAmaxFloorExponent - element.emax());
}

bool BlockRules::is_floor(Bits scale) const {
  const std::span<const Bits> usual = by_amax_->codes();
  // Under the rule `any`, a floor cannot be told from the rule.
  return by_amax_->format().is_wide() && operation_.rule != ScaleRule::kAny && !usual.empty() &&
         scale > std::ranges::max(usual) && scale <= highest_floor();
}

bool BlockRules::has_open_scale() const {
  return is_special() || is_floor(std::ranges::max(by_amax_->codes()) + 1);
}

const Clause* BlockRules::broken_by_scale(Bits scale, bool shows_special) const {
  const Format& format = *operation_.a.block->scale;
  if (amax_ != finite_amax_) {
    // The top bit of an NVFP4 scale is set only in a negative NaN.
    if (!format.is_finite(scale)) return nullptr;
    if (scale > format.largest_code()) return &clause::kUsableScale;
    const bool erases_infinity = has_infinity_ && !steps_.divisor(scale);
    return erases_infinity || (!shows_special && is_ruined_by(scale)) ? &clause::kUsableScale
                                                                      : nullptr;
  }
  if (scale > format.largest_code())
    return amax_ == 0 ? &clause::kZerosKept : &clause::kFiniteScale;
  if (is_floor(scale)) return nullptr;
  const Clause* broken = by_amax_->broken_by(scale);
  if (broken != nullptr && fails(broken->level)) return broken;
  return is_ruined_by(scale) ? &clause::kUsableScale : broken;
}

bool BlockRules::is_ruined_by(Bits scale) const {
  if (amax_decides(*by_finite_amax_, scale)) return false;
  const std::optional<Bits> divisor = steps_.divisor(scale);
  if (!divisor) return true;
  const std::span<const Bits> usual = by_finite_amax_->codes();
  // Beside Inf, all else is small.
  if (scale > usual.front())
    return amax_ == finite_amax_ && scale > highest_floor() &&
           loses_values(operation_, values_, amax_, *divisor);
  // A search may start from any neighbour of the ideal scale.
  return std::ranges::all_of(operation_.a.has_fine_scale() ? usual : usual.first(1),
                             [&](Bits code) {
                               return clips_block(operation_, values_, finite_amax_, *divisor,
                                                  steps_.divisor(code).value_or(*divisor));
                             });
}

const Clause* BlockRules::broken_at_best(Bits scale) const {
  const Format& element = *operation_.a.element;
  const bool can_show = element.has_nan() || (has_infinity_ && element.has_infinity());
  if (const Clause* broken = broken_by_scale(scale, can_show)) return broken;
  const bool hides_nan = operation_.value->is_nan(amax_) && !element.has_nan() &&
                         operation_.a.block->scale->is_finite(scale);
  return hides_nan ? &clause::kNanKept : nullptr;
}

// Ascending scales, between which nothing changes: every code of one byte. Of a wide scale, those
// round the usual ones and the floor, and the point at which a small one starts to ruin the block.
std::vector<Bits> BlockRules::turning_points() const {
  const Format& format = by_amax_->format();
  std::vector<Bits> points(format.is_wide() ? 2 : format.largest_code() + 1);
  std::iota(points.begin(), points.end(), 0);
  if (!format.is_wide()) return points;
  const std::span<const Bits> usual = by_finite_amax_->codes();
  points.insert(points.end(), {highest_floor(), highest_floor() + 1, format.largest_code()});
  if (!usual.empty()) {
    const auto [least, most] = std::ranges::minmax(usual);
    const auto is_ruined = [&](Bits scale) { return is_ruined_by(scale); };
    const Bits low = *std::ranges::partition_point(std::views::iota(Bits{1}, least), is_ruined);
    const Bits high = *std::ranges::partition_point(std::views::iota(most, format.largest_code()),
                                                    std::not_fn(is_ruined));
    points.insert(points.end(),
                  {low - 1, low, least - 1, least, most, std::min(most + 1, high), high - 1, high});
  }
  std::ranges::sort(points);
  points.erase(std::unique(points.begin(), points.end()), points.end());
  return points;
}

template <class Predicate>
ScaleSet BlockRules::those(Predicate holds) const {
  const Format& format = by_amax_->format();
  const std::vector<Bits> points = turning_points();
  const bool takes_nan = format.has_nan() && holds(format.nan_code());
  const bool takes_infinity = format.has_infinity() && holds(format.infinity_code());
  ScaleSet set;
  for (auto next = points.begin();
       (next = std::find_if(next, points.end(), holds)) != points.end();) {
    const Bits first = *next;
    next = std::find_if_not(next, points.end(), holds);
    const Bits last = *std::prev(next);
    if (last - first == format.largest_code()) {
      Permitted all(format, clause::kUsableScale);
      takes_nan || takes_infinity ? all.add_everything() : all.add_all_but_nan();
      return {permitted_list(all), permitted_text(all)};
    }
    add_range(format, first, last, set);
  }
  if (takes_infinity) add_part(hex(format, format.infinity_code()), "Inf", set);
  if (takes_nan) add_part("nan", "any NaN", set);
  return set;
}

ScaleSet BlockRules::scales() const {
  const auto is_right = [&](Bits scale) { return broken_at_best(scale) == nullptr; };
  if (by_amax_->codes().empty()) return those(is_right);
  if (const Format& format = by_amax_->format(); format.is_wide()) {
    // Below any floor, the usual scales are neighbours, or a power of two and perhaps the next.
    std::vector<Bits> usual(by_amax_->codes().begin(), by_amax_->codes().end());
    std::ranges::sort(usual);
    ScaleSet set;
    for (std::size_t first = 0, next = 1; next <= usual.size(); ++next) {
      if (next < usual.size() && usual[next] == usual[next - 1] + 1) continue;
      add_range(format, usual[first],
                next == usual.size() && has_open_scale() ? highest_floor() : usual[next - 1], set);
      first = next;
    }
    return set;
  }
  Permitted kept(by_amax_->format(), by_amax_->clause());
  for (const Bits scale : by_amax_->codes()) {
    if (is_right(scale)) kept.add(scale);
  }
  return {permitted_list(kept), permitted_text(kept)};
}

ScaleSet BlockRules::warned_scales() const {
  return those([&](Bits scale) {
    const Clause* broken = broken_at_best(scale);
    return broken != nullptr && !fails(broken->level);
  });
}

ScaleSet BlockRules::scales_with_finite_elements() const {
  return those([&](Bits scale) {
    return broken_by_scale(scale, false) == nullptr &&
           (!operation_.value->is_nan(amax_) || !operation_.a.block->scale->is_finite(scale));
  });
}

Permitted BlockRules::elements(Bits scale, Bits value) const {
  const Format& source = *operation_.value;
  const Format& element = *operation_.a.element;
  Permitted permitted(element, clause::kBlockElements);
  // MX 6.3 leaves the elements under a NaN scale open.
  if (scale > by_amax_->format().largest_code()) return permitted.add_everything();
  if (source.is_nan(value)) {
    permitted.under(clause::kNanKept);
    return element.has_nan() ? permitted.add_nan() : permitted;
  }
  if (scale_ != scale) elements_ = steps_.elements(scale, amax_, operation_.rounding);
  scale_ = scale;
  // Under a scale of zero, every number stands for zero.
  if (!elements_)
    return element.specials == kNoSpecials ? permitted.add_everything()
                                           : permitted.add_all_but_nan();
  permitted = elements_->at(value);
  if (source.is_finite(value))
    return permitted.under(is_special() ? clause::kSpecialBlock : clause::kBlockRounding);
  // Inf may be clamped, stay Inf, or become NaN.
  if (element.has_infinity()) permitted.add(code_of(value_of(source, value), element));
  if (element.has_nan()) permitted.add_nan();
  return permitted.under(clause::kSpecialValues).open(choice::kInfinityElement);
}

// MX 6.3 requires only the rounding; the division and the clamp are its recommended algorithm.
Breach BlockRules::broken_by_element(Bits scale, bool is_wrong_scale, Bits value,
                                     const Permitted& permitted, Bits code) const {
  const Format& element = permitted.format();
  if (code > element.last_code()) return {&clause::kBlockElements, Breach::kWrongValue};
  const bool is_rounded = operation_.value->is_finite(value) && !permitted.codes().empty();
  const Bits right = is_rounded ? permitted.codes().front() : 0;
  if (permitted.broken_by(code) == &clause::kSignOfZero)
    return {&clause::kSignOfZero, Breach::kSignOfZero};
  const bool loses_sign = is_rounded && element.has_minus_zero() &&
                          (right & element.magnitude_mask()) == 0 &&
                          code == (right ^ element.sign_bit());
  if (is_special() || !is_rounded) {
    const Clause& clause = loses_sign
                               ? clause::kSpecialBlock
                               : broken_in_special_block(operation_, amax_, scale, value, code);
    return {&clause, &clause == &clause::kBlockElements ? Breach::kWrongValue
                     : fails(clause.level)              ? Breach::kFailure
                                                        : Breach::kWarning};
  }
  if (loses_sign)
    return {is_wrong_scale ? &clause::kBlockElements : element.conversion_clause, Breach::kFailure};
  const Permitted neighbours = steps_.elements(scale, amax_, Rounding::kStochastic)->at(value);
  if (neighbours.contains(code) && !is_wrong_scale)
    return {&clause::kBlockRounding, Breach::kWrongRounding};
  const bool is_clamped = (right & element.magnitude_mask()) == element.largest_code() &&
                          neighbours.codes().size() == 1;
  if (!is_clamped || element.is_finite(code)) return {&clause::kBlockElements, Breach::kWrongValue};
  return {operation_.rule == ScaleRule::kAny ? &clause::kClamp : &clause::kDeclaredClamp,
          Breach::kFailure};
}

Permitted BlockRules::returned_amax() const {
  Permitted permitted(kF32, clause::kBlockStatistics);
  // A maximum may skip NaN, as fmax does. A NaN hides nothing, of Inf either.
  permitted.add(has_infinity_ ? kF32.infinity_code()
                              : code_of(value_of(*operation_.value, finite_amax_), kF32));
  return amax_ == finite_amax_ ? permitted : permitted.add_nan();
}

Permitted BlockRules::returned_reciprocal(Bits scale) const {
  Permitted permitted(kF32, clause::kBlockStatistics);
  if (scale > kE8m0.largest_code()) return permitted.add_everything();
  permitted.add(code_of(Exact::power_of_two(kE8m0.bias - static_cast<int>(scale)), kF32));
  if (!is_special()) return permitted;
  // Kernels that read the code 0 as zero avoid dividing by it, and 2^-127 may be flushed.
  if (scale == 0) permitted.add(kFloatOne);
  if (scale == 0 || scale == kE8m0.largest_code()) permitted.add(0);
  return permitted;
}

}  // namespace mxconform
