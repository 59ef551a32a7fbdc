#include "oracle/dot.hpp"

#include <algorithm>
#include <bit>
#include <climits>
#include <utility>

#include "oracle/exact.hpp"
#include "oracle/notation.hpp"
#include "oracle/typical_error.hpp"

namespace mxconform {
namespace {

const Exact kOne = Exact::power_of_two(0);

bool exceeds(const Exact& left, const Exact& right) { return compare_magnitudes(left, right) > 0; }

void raise_to(Exact& peak, const Exact& value) {
  if (value.is_finite() && exceeds(value, peak)) peak = value.magnitude();
}

Exact times(std::size_t count, int exponent) { return {false, count, exponent}; }

Exact lesser(const Exact& left, const Exact& right) { return exceeds(left, right) ? right : left; }

// k roundings of relative size u change a term by at most (1 + u)^k - 1 <= ku (1 + ku). However
// many there are, to nearest or toward zero they cannot make a sum four times its weight.
Exact compounded(const Exact& ku) { return exceeds(ku, kOne) ? times(3, 0) : ku * (kOne + ku); }

int lowest_bit(const Exact& value) {
  return static_cast<int>(lsb(value.significand)) + value.exponent;
}

bool is_zero_code(const Format& format, Bits code) {
  return code == 0 || (format.has_minus_zero() && code == format.sign_bit());
}

// Finite terms other than zero, as an adder meets them.
struct Terms {
  std::size_t count = 0;
  Exact magnitudes;
  Exact weights;
  int last_bit = INT_MAX;

  // No partial sum is larger than this, or smaller than the next without being zero.
  const Exact& most() const { return count == 1 ? magnitudes : weights; }
  Exact least() const { return count == 1 ? magnitudes : Exact::power_of_two(last_bit); }
  bool fit_in(int bits) const { return count == 0 || most().floor_log2() < last_bit + bits; }

  void add(const Exact& term, const Exact& weight) {
    ++count;
    magnitudes = magnitudes + term.magnitude();
    weights = weights + weight;
    last_bit = std::min(last_bit, lowest_bit(term));
  }

  void add(const Terms& others, const Exact& scale) {
    count += others.count;
    magnitudes = magnitudes + others.magnitudes * scale.magnitude();
    weights = weights + others.weights * scale.magnitude();
    last_bit = std::min(last_bit, others.last_bit + lowest_bit(scale));
  }
};

// The finite products of a block, summed exactly. Those near the first one's size share a machine
// integer, which is several times as fast as Exact.
class ProductSum {
 public:
  // Elements have at most 11 bits and a block at most 32 products, so `near_` stays below 2^123.
  void add(std::int64_t count, int unit) {
    if (near_ == 0) unit_ = unit - kWindow / 2;
    if (unit_ <= unit && unit <= unit_ + kWindow) {
      near_ += count * (Wide{1} << (unit - unit_));
    } else {
      far_ = far_ + Exact{count < 0, std::abs(count), unit};
    }
  }

  Exact total() const { return far_ + Exact{near_ < 0, near_ < 0 ? -near_ : near_, unit_}; }

 private:
  using Wide = boost::int128_type;
  static constexpr int kWindow = 96;

  Wide near_ = 0;
  int unit_ = 0;
  Exact far_;
};

// One block of one operand.
struct Side {
  const Format& format;
  std::span<const std::uint16_t> codes;
  Exact scale;
  Exact whole_scale;  // with the tensor's

  Side(const Operand& operand, const Factor& factor, std::size_t block, std::size_t length)
      : format(*operand.element),
        codes(factor.codes.subspan(block * length,
                                   std::min(length, factor.codes.size() - block * length))),
        scale(operand.is_scaled() ? value_of(*operand.block->scale, factor.scales[block]) : kOne),
        whole_scale(factor.tensor_scale == kFloatOne
                        ? scale
                        : scale * value_of(kF32, factor.tensor_scale)) {}

  Exact element(std::size_t k) const { return value_of(format, codes[k]); }

  Exact largest_element() const {
    Dyadic most;
    for (const Bits code : codes) {
      if (code == 0 || !format.is_finite(code)) continue;
      const Dyadic value = dyadic_of(format, code);
      if (most.count == 0 ||
          std::pair(value.unit, std::abs(value.count)) > std::pair(most.unit, most.count))
        most = {std::abs(value.count), value.unit};
    }
    return times(most.count, most.unit);
  }

  bool underflows(const Exact& element, const Format& range) const {
    // The scale 2^-127 is subnormal in float32, and MX 5.1 requires it all the same.
    return is_subnormal(scale.times_power_of_two(1), range) ||
           is_subnormal(element * scale, range) || is_subnormal(element * whole_scale, range);
  }
};

// The exact sum, and what the usual ways to compute it could lose on the way.
class Survey {
 public:
  Survey(const Operation& operation, const Accumulator& accumulator, const DotRow& row)
      : operation_(operation), accumulator_(accumulator) {
    const std::size_t length = block_length(operation);
    for (std::size_t block = 0; block * length < row.a.codes.size(); ++block) {
      if (accumulator.promote != 0 && block * length % accumulator.promote == 0)
        empty_accumulator();
      add_block({operation.a, row.a, block, length}, {operation.b, row.b, block, length});
    }
    if (accumulator.promote != 0) empty_accumulator();
    if (operation.addend != nullptr) add_addend(value_of(*operation.addend, row.addend));
    empty_accumulator();
    if (!accumulator.is_exact() && terms.count > 0) add_outer_losses(row);
  }

  bool may_overflow_before_scaling() const {
    const Exact growth = kOne + relative_error;
    return !accumulator_.is_exact() &&
           (exceeds(unscaled_peak_ * growth, largest(*accumulator_.unscaled_range)) ||
            exceeds(scaled_peak_ * growth, largest(*accumulator_.scaled_range)) ||
            exceeds(operand_peak_, largest(*accumulator_.operand_range)));
  }

  // The least at which a scaled sum may saturate, if one may. `peak` is the most that any partial
  // sum can be, with its rounding errors.
  std::optional<Exact> saturation(const Exact& peak) const {
    if (accumulator_.is_exact()) return std::nullopt;
    const Exact held = largest(*accumulator_.scaled_range);
    const Exact whole = largest(splits() > 1 ? *operation_.value : kF32);
    if (!exceeds(lesser(held_peak_ * (kOne + relative_error), peak), held) && !exceeds(peak, whole))
      return std::nullopt;
    return lesser(held, whole);
  }

  Exact sum;
  Terms terms;
  // The most that each can change the sum.
  Exact rounding;
  Exact underflow;
  Exact relative_error;  // the most that rounding can change any one term
  bool infinity_may_meet_zero = false;
  bool has_nan_scale = false;
  int parts = 0;  // blocks that add something, and the addend

 private:
  int splits() const { return std::min(parts, accumulator_.splits); }

  void empty_accumulator() {
    raise_to(unscaled_peak_, std::exchange(unscaled_total_, {}));
    const Terms held = std::exchange(held_, {});
    if (held.count == 0) return;
    ++promotions_;
    terms.add(held, kOne);
    raise_to(held_peak_, held.most());
    if (accumulator_.is_exact() || held.fit_in(accumulator_.exact_bits)) return;
    const Exact relative =
        compounded(times(most_roundings(operation_, held.count), 1 - accumulator_.rounding_bits));
    raise_to(relative_error, relative);
    rounding = rounding + relative * held.most();
  }

  // What is lost before the accumulator, between its blocks, and after it.
  void add_outer_losses(const DotRow& row) {
    const Format& result = *operation_.value;
    Exact ku;
    if (accumulator_.promote != 0 && !terms.fit_in(precision(kF32)))
      ku = times(most_roundings(operation_, promotions_ + 1), 1 - precision(kF32));
    // The parts are rounded, which together is one rounding of the weight; so is each addition.
    if (splits() > 1 && !terms.fit_in(precision(result)))
      ku = ku + times(splits(), -precision(result));
    // Both the whole scale and the operand may be rounded.
    if (accumulator_.rounds_operands)
      ku = ku + times(2 * static_cast<std::size_t>(inexact_scalings(row)), -kOperandBits);
    const Exact relative = compounded(ku);
    rounding = rounding + relative * (terms.most() + rounding);
    relative_error = relative_error + relative * (kOne + relative_error);

    const Format& scaled = *accumulator_.scaled_range;
    if (is_subnormal(terms.least(), scaled))
      underflow = underflow + times(2 * terms.count, scaled.emin());
    if (is_subnormal(terms.least(), result))
      underflow = underflow + times(2 * splits() - 1, result.emin());
  }

  void add_block(const Side& a, const Side& b) {
    const Exact scale = a.whole_scale * b.whole_scale;
    has_nan_scale |= scale.is_nan();
    infinity_may_meet_zero |= scale.is_infinity();
    const bool is_ranged = !accumulator_.is_exact() && scale.is_finite();
    const bool scale_underflows =
        is_ranged && (is_subnormal(scale, *accumulator_.scaled_range) ||
                      is_subnormal(a.scale * b.scale, *accumulator_.scaled_range));
    const Format* range = accumulator_.operand_range;
    const bool operands_can_underflow = is_ranged && (a.underflows(value_of(a.format, 1), *range) ||
                                                      b.underflows(value_of(b.format, 1), *range));
    Exact not_finite;
    ProductSum finite;
    ProductSum magnitudes;
    ProductSum weights;
    Terms products;
    for (std::size_t k = 0; k < a.codes.size(); ++k) {
      if ((is_zero_code(a.format, a.codes[k]) && b.format.is_finite(b.codes[k])) ||
          (is_zero_code(b.format, b.codes[k]) && a.format.is_finite(a.codes[k])))
        continue;
      const bool underflows =
          scale_underflows || (operands_can_underflow && (a.underflows(a.element(k), *range) ||
                                                          b.underflows(b.element(k), *range)));
      if (!a.format.is_finite(a.codes[k]) || !b.format.is_finite(b.codes[k])) {
        not_finite = not_finite + a.element(k) * b.element(k);
        infinity_may_meet_zero |= underflows;
        continue;
      }
      const Dyadic left = dyadic_of(a.format, a.codes[k]);
      const Dyadic right = dyadic_of(b.format, b.codes[k]);
      const auto [count, unit] = left * right;
      const auto size = static_cast<std::uint64_t>(std::abs(count));
      finite.add(count, unit);
      magnitudes.add(std::abs(count), unit);
      weights.add(weight_of(left, a.format) * weight_of(right, b.format), unit);
      ++products.count;
      products.last_bit = std::min(products.last_bit, unit + std::countr_zero(size));
      // Each of two subnormal factors may vanish, or round up to twice itself.
      if (underflows) underflow = underflow + times(3 * size, unit) * scale.magnitude();
    }
    products.magnitudes = magnitudes.total();
    products.weights = weights.total();
    const Exact scaled = (finite.total() + not_finite) * scale;
    sum = sum + scaled;
    if (products.count > 0 || !scaled.is_finite()) ++parts;
    if (!scale.is_finite()) return;
    if (products.count > 0 && !scale.is_zero()) held_.add(products, scale);
    if (is_ranged) survey_range(a, b, scale, products);
  }

  void survey_range(const Side& a, const Side& b, const Exact& scale, const Terms& products) {
    // These overflow even where the other factor is zero, and then give NaN.
    for (const Side* side : {&a, &b}) {
      const Exact element = side->largest_element();
      for (const Exact& value : {side->scale, element * side->scale, element * side->whole_scale})
        raise_to(operand_peak_, value);
    }
    const Exact both = a.scale * b.scale;
    raise_to(scaled_peak_, both);
    raise_to(scaled_peak_, scale);
    if (products.count == 0) return;
    unscaled_total_ = unscaled_total_ + products.most();
    allow_underflow(products, kOne, scale, *accumulator_.unscaled_range);
    // The scales may be applied one at a time, in either order.
    for (const Exact* applied : {&a.scale, &b.scale, &both, &scale}) {
      raise_to(scaled_peak_, products.most() * *applied);
      allow_underflow(products, *applied, scale, *accumulator_.scaled_range);
    }
  }

  // Each product and each partial sum may be flushed while only `applied` of `scale` is applied.
  void allow_underflow(const Terms& products, const Exact& applied, const Exact& scale,
                       const Format& range) {
    if (scale.is_zero() || !is_subnormal(products.least() * applied, range)) return;
    underflow = underflow +
                times(2 * products.count, range.emin() - applied.floor_log2()) * scale.magnitude();
  }

  void add_addend(const Exact& addend) {
    if (addend.is_zero()) return;
    sum = sum + addend;
    ++parts;
    if (!addend.is_finite()) return;
    Terms alone;
    alone.add(addend, addend.magnitude());
    held_.add(alone, kOne);
    if (accumulator_.is_exact()) return;
    unscaled_total_ = unscaled_total_ + alone.most();
    allow_underflow(alone, kOne, kOne, *accumulator_.unscaled_range);
  }

  const Operation& operation_;
  const Accumulator& accumulator_;
  // Since the accumulator was last emptied.
  Terms held_;
  Exact unscaled_total_;
  std::size_t promotions_ = 0;
  Exact held_peak_;
  Exact unscaled_peak_;
  Exact scaled_peak_;
  Exact operand_peak_;
};

// The result at one end of a range of sums; `outward` points away from the range. Past the largest
// result, the range takes in both that and Inf.
Bits end_of_range(Exact sum, const Format& format, std::optional<Rounding> rounding,
                  Rounding outward) {
  const bool is_lower_end = outward == Rounding::kDownward;
  if (rounding == Rounding::kNearest) {
    sum = round_to_grid(sum, kF32, outward);
    rounding = Rounding::kTiesToEven;
    // A nudge, far below float32's last bit, takes a tie outward.
    if (!sum.is_zero()) sum = sum + Exact{is_lower_end, 1, sum.floor_log2() - 2 * kF32.bits};
  }
  const Exact rounded = round_to_grid(sum, format, rounding.value_or(outward));
  if (!exceeds(rounded, largest(format))) return code_of(rounded, format);
  return (sum.negative == is_lower_end ? format.infinity_code() : format.largest_code()) |
         (sum.negative ? format.sign_bit() : 0);
}

Dyadic rounded_up(const Exact& value) {
  if (value.is_zero()) return {};
  const int unit = value.floor_log2() - kF32.mantissa_bits;
  const Exact whole = round_to_multiple(value, unit, Rounding::kUpward);
  return {static_cast<std::int64_t>(whole.significand), whole.exponent};
}

// Both zeros have rank 0.
std::int64_t rank_of(const Format& format, Bits code) {
  const auto magnitude = static_cast<std::int64_t>(code & format.magnitude_mask());
  return format.is_negative(code) ? -magnitude : magnitude;
}

}  // namespace

bool PermittedSums::contains(Bits code) const {
  if (format->is_nan(code)) return only_nan || may_be_nan;
  if (only_nan) return false;
  if (format->is_infinity(code) && (format->is_negative(code) ? may_be_minus_inf : may_be_plus_inf))
    return true;
  const std::int64_t rank = rank_of(*format, code);
  return rank_of(*format, lowest) <= rank && rank <= rank_of(*format, highest);
}

std::string PermittedSums::text() const {
  if (only_nan) return "any NaN";
  std::string text = value_text(*format, lowest);
  if (rank_of(*format, lowest) != rank_of(*format, highest))
    text += " to " + value_text(*format, highest);
  if (may_be_minus_inf) text += ", -Inf";
  if (may_be_plus_inf) text += ", Inf";
  return text + (may_be_nan ? " or NaN" : "");
}

Exact exact_dot(const Operation& operation, const DotRow& row) {
  return Survey(operation, Accumulator(), row).sum;
}

PermittedSums permitted_sums(const Operation& operation, const Accumulator& accumulator,
                             const DotRow& row) {
  const Format& result = *operation.value;
  const Survey survey(operation, accumulator, row);
  const Terms& terms = survey.terms;
  PermittedSums permitted{&result, survey.parts > 1 ? &clause::kLongDot : &clause::kDot};
  if (!survey.sum.is_finite())
    permitted.clause = survey.has_nan_scale ? &clause::kNanScale : &clause::kDotSpecials;
  if (survey.sum.is_nan()) {
    permitted.only_nan = permitted.is_exact = true;
    return permitted;
  }

  Exact rounding = survey.rounding;
  Exact peak = terms.most() + rounding;
  Exact size = survey.sum;
  if (accumulator.has_typical_error() && terms.count > kMostTermsOfShortSum &&
      !rounding.is_zero() && survey.sum.is_finite()) {
    const TypicalError typical = typical_error(operation, accumulator, row);
    const Exact unit = times(std::abs(typical.unit.count), typical.unit.unit);
    const Exact bound = times(typical.bound, 0) * unit;
    permitted.is_statistical = exceeds(rounding, bound);
    rounding = lesser(rounding, bound);
    raise_to(size, times(typical.norm, 0) * unit);
    // Another order may have a higher peak.
    peak = lesser(peak, times(typical.peak, 2) * unit + rounding);
  }
  const std::optional<Exact> saturation = survey.saturation(peak);
  const bool may_overflow_early = survey.may_overflow_before_scaling();
  const bool may_overflow = may_overflow_early || saturation;

  if (survey.sum.is_infinity()) {
    permitted.lowest = permitted.highest = code_of(survey.sum, result);
    permitted.may_be_nan = may_overflow || survey.infinity_may_meet_zero;
    permitted.is_exact = !permitted.may_be_nan;
    return permitted;
  }

  const Exact underflow = survey.underflow * (kOne + survey.relative_error);
  const Exact radius = rounding + underflow;
  const Exact positives = (survey.sum + terms.magnitudes).times_power_of_two(-1);
  const Exact negatives = survey.sum - positives;
  // An intermediate that saturates loses no more than the terms of its sign.
  Exact lowest = (may_overflow ? negatives : survey.sum) - radius;
  Exact highest = (may_overflow ? positives : survey.sum) + radius;
  // Scaled terms of one sign that saturate stay there.
  if (saturation && !may_overflow_early && exceeds(survey.sum, radius)) {
    const Exact least = lesser(survey.sum.magnitude() - radius, *saturation);
    if (negatives.is_zero()) lowest = least;
    if (positives.is_zero()) highest = -least;
  }
  // Nor can they give the other sign.
  if (negatives.is_zero() && lowest.negative) lowest = {};
  if (positives.is_zero() && !highest.negative) highest = {};
  permitted.lowest = end_of_range(lowest, result, accumulator.result_rounding, Rounding::kDownward);
  permitted.highest = end_of_range(highest, result, accumulator.result_rounding, Rounding::kUpward);
  // Nor does a lone term overflow to zero.
  if (may_overflow && terms.count == 1 && underflow.is_zero() &&
      exceeds(survey.sum, largest(result))) {
    (survey.sum.negative ? permitted.highest : permitted.lowest) =
        1 | (survey.sum.negative ? result.sign_bit() : 0);
  }
  permitted.may_be_nan = may_overflow;
  permitted.may_be_plus_inf =
      may_overflow && !positives.is_zero() && !result.is_infinity(permitted.highest);
  permitted.may_be_minus_inf =
      may_overflow && !negatives.is_zero() && !result.is_infinity(permitted.lowest);
  permitted.is_exact = radius.is_zero() && !may_overflow;
  // Terms of random signs add up to no less than their weight over the root of their number.
  permitted.is_narrow =
      terms.count == 0 || (!may_overflow && (exceeds(size, radius) ||
                                             exceeds(terms.most() * terms.most(),
                                                     radius * radius * times(terms.count, 0))));
  permitted.range_loss = rounded_up(may_overflow ? underflow + terms.magnitudes : underflow);
  return permitted;
}

}  // namespace mxconform
