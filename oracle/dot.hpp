// What a dot product may give. docs/dot-products.md derives the domain and the bound.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "oracle/block.hpp"
#include "oracle/dyadic.hpp"
#include "spec/accumulator.hpp"

namespace mxconform {

struct Exact;

// One row of one operand.
struct Factor {
  std::span<const std::uint16_t> codes;
  std::span<const std::uint32_t> scales;  // one for each block; none if it is unscaled
  Bits tensor_scale = kFloatOne;
};

struct DotRow {
  Factor a;
  Factor b;
  Bits addend = 0;
};

// The results from `lowest` to `highest`, in the order of their values, and perhaps others.
struct PermittedSums {
  const Format* format;
  const Clause* clause;
  Bits lowest = 0;
  Bits highest = 0;
  bool only_nan = false;
  bool may_be_nan = false;
  // Where an intermediate may overflow.
  bool may_be_plus_inf = false;
  bool may_be_minus_inf = false;
  // No accumulator of this kind has a reason to lose a bit before the result is rounded.
  bool is_exact = false;
  // The range comes from the typical error, being narrower than the worst case.
  bool is_statistical = false;
  // The range is narrower than a sum of such terms is large. If not, a result in it is not judged.
  bool is_narrow = true;
  // No less than what underflow or overflow can change the sum by.
  Dyadic range_loss;

  bool contains(Bits code) const;
  std::string text() const;
};

// MX 6.1 and 6.2, with no rounding.
Exact exact_dot(const Operation& operation, const DotRow& row);

PermittedSums permitted_sums(const Operation& operation, const Accumulator& accumulator,
                             const DotRow& row);

// The roundings that can touch any one of `terms` terms: an alignment and a rounding for each
// addition, and the multiplications by scales that are no powers of two. No matrix unit takes a
// float scale, so by default those are float32's, and vanish beside the others.
inline std::size_t most_roundings(const Operation& operation, std::size_t terms) {
  const auto rounds = [&](const Operand& operand) {
    return operand.has_fine_scale() && !(operand.has_wide_scale() && operation.accumulate.empty());
  };
  return 2 * terms + (rounds(operation.a) || rounds(operation.b) ? 6 : 0);
}

// Adders align by exponent fields, so a subnormal displaces as much as the smallest normal does.
constexpr bool weighs_as_normal(const Format& element) {
  return element.encoding == Encoding::kSignMagnitude;
}

// In the element's own units.
constexpr std::int64_t weight_of(Dyadic element, const Format& format) {
  const std::int64_t least = weighs_as_normal(format) ? format.mantissa_mask() + 1 : 0;
  return std::max({element.count, -element.count, least});
}

// Whether a block's scale is a float that is no power of two.
inline bool has_inexact_wide_scale(const Operand& operand, const Factor& factor) {
  return operand.has_wide_scale() && std::ranges::any_of(factor.scales, [&](Bits scale) {
           return (scale & operand.block->scale->mantissa_mask()) != 0;
         });
}

// How many of the two tensor scales are no power of two.
inline int inexact_scalings(const DotRow& row) {
  const auto is_inexact = [](const Factor& factor) {
    return (factor.tensor_scale & kF32.mantissa_mask()) != 0 ? 1 : 0;
  };
  return is_inexact(row.a) + is_inexact(row.b);
}

}  // namespace mxconform
