#include "suites/quantize_maps.hpp"

namespace mxconform {

Conversion element_conversion(const Operation& operation, Bits divisor, Rounding rounding) {
  return {operation.value, operation.a.element, Overflow::kSaturate, rounding, divisor};
}

const PermittedMap& QuantizeMaps::scales() {
  if (!scales_) {
    const Bits last = operation_.value->largest_code();
    find_steps(
        1, last, [&](Bits amax) { return permitted_scale(operation_, amax, tensor_scale_); },
        scale_steps_);
    scales_.emplace(scale_steps_, last);
  }
  return *scales_;
}

const PermittedMap* QuantizeMaps::find(ByScale& maps, std::uint8_t scale, Rounding rounding) {
  if (!maps[scale]) {
    const std::optional<Bits> divisor = divisor_under(*operation_.a.block, scale, tensor_scale_);
    if (divisor)
      maps[scale] =
          std::make_unique<PermittedMap>(element_conversion(operation_, *divisor, rounding));
  }
  return maps[scale].get();
}

}  // namespace mxconform
