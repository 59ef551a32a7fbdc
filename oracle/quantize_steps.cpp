#include "oracle/quantize_steps.hpp"

namespace mxconform {

Conversion element_conversion(const Operation& operation, Bits divisor, Rounding rounding) {
  return {operation.value, operation.a.element, Overflow::kSaturate, rounding, divisor};
}

const PermittedMap& QuantizeSteps::scales() {
  if (!scales_) {
    const Format& source = *operation_.value;
    const auto answer = [&](Bits amax) { return permitted_scale(operation_, amax, tensor_scale_); };
    find_steps(0, source.magnitude_mask(), answer, scale_steps_);
    scales_.emplace(scale_steps_, source.magnitude_mask());
  }
  return *scales_;
}

std::optional<Bits> QuantizeSteps::divisor(std::uint8_t scale) {
  if (!divisors_[scale])
    divisors_[scale] = divisor_under(*operation_.a.block, scale, tensor_scale_);
  return divisors_[scale];
}

const PermittedMap* QuantizeSteps::find(ByScale& maps, std::uint8_t scale, Rounding rounding) {
  if (!maps[scale]) {
    if (const std::optional<Bits> by = divisor(scale))
      maps[scale] = std::make_unique<PermittedMap>(element_conversion(operation_, *by, rounding));
  }
  return maps[scale].get();
}

}  // namespace mxconform
