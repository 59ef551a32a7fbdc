// Which scales one block may have. The judge, `explain` and `vectors` all ask here.
#pragma once

#include <string>
#include <vector>

#include "oracle/quantize_steps.hpp"

namespace mxconform {

struct ScaleSet {
  std::vector<std::string> list;  // as permitted_list, or with ranges: 0x7c..0xfe
  std::string text;               // as permitted_text
};

class BlockScales {
 public:
  BlockScales(const Operation& operation, QuantizeMaps& maps,
              std::span<const std::uint32_t> values);

  // Null if nothing. `shows_special`: one of the block's elements is Inf or NaN.
  const Clause* broken_by(std::uint8_t scale, bool shows_special) const;

  // The scales under which the best elements draw no finding; only a warning; and no finding
  // though none of them is Inf or NaN.
  ScaleSet permitted() const;
  ScaleSet warned() const;
  ScaleSet permitted_with_finite_elements() const;

 private:
  bool is_ruined_by(std::uint8_t scale) const;
  const Clause* broken_at_best(std::uint8_t scale) const;
  template <class Predicate>
  ScaleSet those(Predicate holds) const;

  const Operation& operation_;
  QuantizeMaps& maps_;
  std::span<const std::uint32_t> values_;
  Bits amax_ = 0;
  Bits finite_amax_ = 0;
  bool has_infinity_ = false;
  const Permitted* by_amax_;
  const Permitted* by_finite_amax_;
};

// Whether amax alone shows a scale to be right. Below the usual scale, the other values matter too.
inline bool amax_decides(const Permitted& scales, Bits scale) {
  return !scales.everything() && scales.contains(scale) &&
         (scales.codes().empty() || scale >= scales.codes().front());
}

}  // namespace mxconform
