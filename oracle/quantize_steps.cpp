#include "oracle/quantize_steps.hpp"

#include <bit>
#include <cmath>

#include "oracle/dyadic.hpp"
#include "oracle/exact.hpp"

namespace mxconform {
namespace {

constexpr std::size_t kMostKept = std::size_t{1} << 16;
// A float64 quotient is far nearer than this to the true one, in any rounding mode.
constexpr double kDoubt = 0x1p-24;

// Of a finite code of up to 32 bits. No subnormal is met, which the host might flush.
double size_of(const Format& format, Bits code) {
  const auto [count, unit] = dyadic_of(format, code & format.magnitude_mask());
  return static_cast<double>(count) * std::bit_cast<double>(power_of_two_code(kF64, unit));
}

}  // namespace

Conversion element_conversion(const Operation& operation, Bits divisor, Rounding rounding) {
  return {operation.value, operation.a.element, Overflow::kSaturate, rounding, divisor};
}

ScaledElements::ScaledElements(const Conversion& conversion, const PermittedMap& steps,
                               bool by_quotient)
    : conversion_(conversion),
      steps_(&steps),
      by_quotient_(by_quotient),
      reciprocal_(by_quotient ? 1 / size_of(kF32, divisor()) : 0) {}

std::pair<const Permitted*, const Permitted*> ScaledElements::at_ends(Bits value,
                                                                      double widening) const {
  constexpr double kError = 1.0 / (1 << -kQuotientErrorExponent);
  const double quotient = size_of(*conversion_.from, value) * reciprocal_;
  const Bits sign = conversion_.from->is_negative(value) ? kF64.sign_bit() : 0;
  const Bits farther = sign | std::bit_cast<Bits>(quotient * (1 + kError * widening));
  const PermittedMap::Span nearer =
      steps_->at(sign | std::bit_cast<Bits>(quotient * (1 - kError * widening)));
  return {nearer.permitted,
          nearer.contains(farther) ? nearer.permitted : steps_->at(farther).permitted};
}

bool ScaledElements::surely_permits(Bits value, Bits code) const {
  const auto [nearer, farther] = at_ends(value, 1 - kDoubt);
  return nearer->choice() == nullptr && (nearer->contains(code) || farther->contains(code));
}

Permitted ScaledElements::at(Bits value) const {
  if (!by_quotient_) return *steps_->at(value).permitted;
  if (conversion_.from->is_finite(value)) {
    const auto ends = at_ends(value, 1 - kDoubt);
    if (ends == at_ends(value, 1 + kDoubt)) return Permitted(*ends.first).add(*ends.second);
  }
  return encode_quotient(value_of(*conversion_.from, value), value_of(kF32, divisor()),
                         *conversion_.to, conversion_.overflow, conversion_.rounding);
}

PermittedMap::Span QuantizeSteps::scales_at(Bits amax) {
  const auto answer = [&](Bits any) { return permitted_scale(operation_, any, tensor_scale_); };
  if (operation_.a.has_wide_scale()) {
    auto known = wide_scales_.find(amax);
    if (known == wide_scales_.end()) known = wide_scales_.emplace(amax, answer(amax)).first;
    return {amax, amax, &known->second};
  }
  if (!scales_) {
    find_steps(0, operation_.value->magnitude_mask(), answer, scale_steps_);
    scales_.emplace(scale_steps_, operation_.value->magnitude_mask());
  }
  return scales_->at(amax);
}

void QuantizeSteps::forget() {
  if (wide_scales_.size() > kMostKept) wide_scales_.clear();
  if (divisors_.size() > kMostKept) divisors_.clear();
}

std::optional<Bits> QuantizeSteps::divisor(Bits scale) {
  const auto [known, is_new] = divisors_.try_emplace(scale);
  if (is_new) known->second = divisor_under(*operation_.a.block, scale, tensor_scale_);
  return known->second;
}

// A kernel may multiply by largest / amax, which is not quite 1 / scale if the scale was rounded to
// a power of two.
bool QuantizeSteps::divides_exactly(Bits divisor, Bits amax) const {
  const auto [count, unit] = dyadic_of(kF32, divisor);
  if (!std::has_single_bit(static_cast<Bits>(count))) return false;
  if (operation_.a.block->scale != &kF32 || !operation_.value->is_finite(amax)) return true;
  const Format& element = *operation_.a.element;
  const double exact = size_of(element, element.largest_code()) * size_of(kF32, divisor);
  const double distance = std::abs(size_of(*operation_.value, amax) - exact);
  return distance == 0 || distance > exact / (1 << -kQuotientErrorExponent);
}

std::optional<ScaledElements> QuantizeSteps::elements(Bits scale, Bits amax, Rounding rounding) {
  const std::optional<Bits> by = divisor(scale);
  if (!by) return std::nullopt;
  const Conversion conversion = element_conversion(operation_, *by, rounding);
  const bool by_quotient = operation_.a.has_wide_scale() && !divides_exactly(*by, amax);
  const Conversion mapped =
      by_quotient ? Conversion{&kF64, conversion.to, conversion.overflow, rounding} : conversion;
  const Bits key = mapped.divisor.value_or(0) << 8 | static_cast<Bits>(rounding);
  return ScaledElements(conversion, elements_.try_emplace(key, mapped).first->second, by_quotient);
}

}  // namespace mxconform
