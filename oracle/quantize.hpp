// MX 6.3 for one block, special ones included. The judge, `vectors` and `explain` all ask here.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "oracle/quantize_steps.hpp"

namespace mxconform {

struct ScaleSet {
  std::vector<std::string> list;  // as permitted_list, or with ranges: 0x7c..0xfe
  std::string text;               // as permitted_text
};

// Of several in a block, the gravest names its fault, so that a wrong division is not called a
// wrong tie.
struct Breach {
  enum Gravity { kNone, kSignOfZero, kWarning, kFailure, kWrongRounding, kWrongValue };
  const Clause* clause = nullptr;
  Gravity gravity = kNone;
};

// The scale and the elements are ruled on apart: the elements must be right for the scale that was
// chosen, so that one wrong scale is one finding.
class BlockRules {
 public:
  BlockRules(QuantizeSteps& steps, std::span<const std::uint32_t> values);

  // As bits, so a NaN is above Inf.
  Bits amax() const { return amax_; }
  // What amax alone says of the scale.
  const Permitted& by_amax() const { return *by_amax_; }
  // MX 6.3 leaves it open: all zero, below the smallest scale, or holding Inf or NaN.
  bool is_special() const { return is_special_block(*by_amax_); }

  // One that is permitted; and the one that its finite values would get by themselves.
  Bits usual_scale() const;
  Bits scale_of_finite_values() const;
  // Whether a wide scale is not that of its amax, but that of a small floor under it.
  bool is_floor(Bits scale) const;
  // Whether scales far from the usual one are permitted too.
  bool has_open_scale() const;
  // Null if nothing. `shows_special`: one of the block's elements is Inf or NaN.
  const Clause* broken_by_scale(Bits scale, bool shows_special) const;
  // The scales under which the best elements draw no finding; only a warning; and no finding
  // though none of them is Inf or NaN.
  ScaleSet scales() const;
  ScaleSet warned_scales() const;
  ScaleSet scales_with_finite_elements() const;

  // Empty for a NaN that only the scale could show.
  Permitted elements(Bits scale, Bits value) const;
  // Of a code that `elements` gave as not `permitted`.
  Breach broken_by_element(Bits scale, bool is_wrong_scale, Bits value, const Permitted& permitted,
                           Bits code) const;

  // Float32 results that a quantizer may return beside the block.
  Permitted returned_amax() const;
  Permitted returned_reciprocal(Bits scale) const;

 private:
  bool is_ruined_by(Bits scale) const;
  Bits highest_floor() const;
  std::vector<Bits> turning_points() const;
  const Clause* broken_at_best(Bits scale) const;
  template <class Predicate>
  ScaleSet those(Predicate holds) const;

  const Operation& operation_;
  QuantizeSteps& steps_;
  std::span<const std::uint32_t> values_;
  Bits amax_ = 0;
  Bits finite_amax_ = 0;
  bool has_infinity_ = false;
  const Permitted* by_amax_;
  const Permitted* by_finite_amax_;
  // Under the scale that was last asked about.
  mutable std::optional<Bits> scale_;
  mutable std::optional<ScaledElements> elements_;
};

// Whether amax alone shows a scale to be right. Below the usual scale, the other values matter too.
inline bool amax_decides(const Permitted& scales, Bits scale) {
  if (scales.everything() || !scales.contains(scale) || scale > scales.format().largest_code())
    return false;
  return scales.codes().empty() || scales.format().is_wide() || scale >= scales.codes().front();
}

}  // namespace mxconform
