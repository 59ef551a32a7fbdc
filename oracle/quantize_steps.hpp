// The oracle's steps for one quantize under one tensor scale, each found when first needed.
#pragma once

#include <array>
#include <memory>
#include <optional>

#include "oracle/block.hpp"
#include "oracle/permitted_map.hpp"

namespace mxconform {

// Elements are clamped, whatever the element format's own overflow mode.
Conversion element_conversion(const Operation& operation, Bits divisor, Rounding rounding);

class QuantizeSteps {
 public:
  QuantizeSteps(Operation operation, Bits tensor_scale)
      : operation_(std::move(operation)), tensor_scale_(tensor_scale) {}

  const Operation& operation() const { return operation_; }
  // Over amax.
  const PermittedMap& scales();
  // Empty under a scale that is NaN or zero.
  std::optional<Bits> divisor(std::uint8_t scale);
  // Over values. Null under a scale that is NaN or zero.
  const PermittedMap* elements(std::uint8_t scale) {
    return find(elements_, scale, operation_.rounding);
  }
  // The elements on both sides of each value.
  const PermittedMap* neighbours(std::uint8_t scale) {
    return find(neighbours_, scale, Rounding::kStochastic);
  }

 private:
  using ByScale = std::array<std::unique_ptr<PermittedMap>, 256>;

  const PermittedMap* find(ByScale& maps, std::uint8_t scale, Rounding rounding);

  Operation operation_;
  Bits tensor_scale_;
  std::vector<PermittedStep> scale_steps_;
  std::optional<PermittedMap> scales_;
  std::array<std::optional<Bits>, 256> divisors_;
  ByScale elements_;
  ByScale neighbours_;
};

}  // namespace mxconform
