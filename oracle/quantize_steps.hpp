// The oracle's steps for one quantize under one tensor scale, each found when first needed.
#pragma once

#include <optional>
#include <unordered_map>

#include "oracle/block.hpp"
#include "oracle/permitted_map.hpp"

namespace mxconform {

// Elements are clamped, whatever the element format's own overflow mode.
Conversion element_conversion(const Operation& operation, Bits divisor, Rounding rounding);

// What values convert to under one scale.
class ScaledElements {
 public:
  // `steps` are over the source or, if `by_quotient`, over quotients as float64.
  ScaledElements(const Conversion& conversion, const PermittedMap& steps, bool by_quotient);

  Bits divisor() const { return *conversion_.divisor; }
  Permitted at(Bits value) const;
  // Null where there are too many scales to find the steps of each.
  const PermittedMap* steps() const { return by_quotient_ ? nullptr : steps_; }
  // There, a quick answer for a finite value. False says nothing.
  bool surely_permits(Bits value, Bits code) const;

 private:
  // At the ends of the error that a quotient may have, widened by that factor.
  std::pair<const Permitted*, const Permitted*> at_ends(Bits value, double widening) const;

  Conversion conversion_;
  const PermittedMap* steps_;
  bool by_quotient_;
  double reciprocal_;
};

class QuantizeSteps {
 public:
  QuantizeSteps(Operation operation, Bits tensor_scale)
      : operation_(std::move(operation)), tensor_scale_(tensor_scale) {}

  const Operation& operation() const { return operation_; }
  // The answer lasts until `forget`.
  PermittedMap::Span scales_at(Bits amax);
  // Keeps memory bounded under wide scales. Call it between blocks.
  void forget();
  // Empty under a scale that is NaN, Inf or zero.
  std::optional<Bits> divisor(Bits scale);
  // So is this. Stochastic rounding gives the elements on both sides of each value.
  std::optional<ScaledElements> elements(Bits scale, Bits amax, Rounding rounding);

 private:
  bool divides_exactly(Bits divisor, Bits amax) const;

  Operation operation_;
  Bits tensor_scale_;
  std::vector<PermittedStep> scale_steps_;
  std::optional<PermittedMap> scales_;
  std::unordered_map<Bits, Permitted> wide_scales_;  // by amax
  std::unordered_map<Bits, std::optional<Bits>> divisors_;
  std::unordered_map<Bits, PermittedMap> elements_;  // by divisor and rounding
};

}  // namespace mxconform
