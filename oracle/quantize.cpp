#include "oracle/quantize.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "oracle/notation.hpp"

namespace mxconform {

BlockScales::BlockScales(const Operation& operation, QuantizeMaps& maps,
                         std::span<const std::uint32_t> values)
    : operation_(operation), maps_(maps), values_(values) {
  const Format& source = *operation.value;
  for (const Bits value : values) {
    const Bits magnitude = value & source.magnitude_mask();
    amax_ = std::max(amax_, magnitude);
    if (source.is_finite(value)) finite_amax_ = std::max(finite_amax_, magnitude);
    has_infinity_ |= source.is_infinity(value);
  }
  by_amax_ = maps.scales().at(amax_).permitted;
  by_finite_amax_ = maps.scales().at(finite_amax_).permitted;
}

const Clause* BlockScales::broken_by(std::uint8_t scale, bool shows_special) const {
  const Format& format = *operation_.a.block->scale;
  if (amax_ != finite_amax_) {
    // The top bit of an NVFP4 scale is set only in a negative NaN.
    if (format.is_nan(scale)) return nullptr;
    if (scale > format.last_code()) return &clause::kUsableScale;
    const bool erases_infinity = has_infinity_ && !maps_.divisor(scale);
    return erases_infinity || (!shows_special && is_ruined_by(scale)) ? &clause::kUsableScale
                                                                      : nullptr;
  }
  if (scale > format.largest_code())
    return amax_ == 0 ? &clause::kZerosKept : &clause::kFiniteScale;
  const Clause* broken = by_amax_->broken_by(scale);
  if (broken != nullptr && fails(broken->level)) return broken;
  return is_ruined_by(scale) ? &clause::kUsableScale : broken;
}

bool BlockScales::is_ruined_by(std::uint8_t scale) const {
  if (amax_decides(*by_finite_amax_, scale)) return false;
  const std::optional<Bits> divisor = maps_.divisor(scale);
  if (!divisor) return true;
  const std::span<const Bits> usual = by_finite_amax_->codes();
  // Beside Inf, all else is small.
  if (scale > usual.front())
    return amax_ == finite_amax_ && loses_values(operation_, values_, amax_, scale, *divisor);
  // A search may start from either neighbour of NVFP4's ideal scale.
  return std::ranges::all_of(operation_.a.is_nvfp4() ? usual : usual.first(1), [&](Bits code) {
    return clips_block(operation_, values_, finite_amax_, *divisor,
                       maps_.divisor(code).value_or(*divisor));
  });
}

const Clause* BlockScales::broken_at_best(std::uint8_t scale) const {
  const bool can_show = operation_.a.element->has_nan();
  if (const Clause* broken = broken_by(scale, can_show)) return broken;
  const bool hides_nan =
      operation_.value->is_nan(amax_) && !can_show && !operation_.a.block->scale->is_nan(scale);
  return hides_nan ? &clause::kNanKept : nullptr;
}

template <class Predicate>
ScaleSet BlockScales::those(Predicate holds) const {
  const Format& format = *operation_.a.block->scale;
  ScaleSet set;
  std::vector<std::string> parts;
  for (Bits first = 0; first <= format.largest_code(); ++first) {
    if (!holds(first)) continue;
    Bits last = first;
    while (last < format.largest_code() && holds(last + 1)) ++last;
    if (last - first == format.largest_code()) {
      Permitted all(format, clause::kUsableScale);
      holds(format.nan_code()) ? all.add_everything() : all.add_all_but_nan();
      return {permitted_list(all), permitted_text(all)};
    }
    set.list.push_back(hex(format, first) + (last > first ? ".." + hex(format, last) : ""));
    parts.push_back(code_text(format, first) +
                    (last > first ? " to " + code_text(format, last) : ""));
    first = last;
  }
  if (holds(format.nan_code())) {
    set.list.emplace_back("nan");
    parts.emplace_back("any NaN");
  }
  set.text = fmt::to_string(fmt::join(parts, " or "));
  return set;
}

ScaleSet BlockScales::permitted() const {
  const auto is_right = [&](Bits scale) { return broken_at_best(scale) == nullptr; };
  if (by_amax_->codes().empty()) return those(is_right);
  Permitted kept(by_amax_->format(), by_amax_->clause());
  for (const Bits scale : by_amax_->codes()) {
    if (is_right(scale)) kept.add(scale);
  }
  return {permitted_list(kept), permitted_text(kept)};
}

ScaleSet BlockScales::warned() const {
  return those([&](Bits scale) {
    const Clause* broken = broken_at_best(scale);
    return broken != nullptr && !fails(broken->level);
  });
}

ScaleSet BlockScales::permitted_with_finite_elements() const {
  return those([&](Bits scale) {
    return broken_by(scale, false) == nullptr &&
           (!operation_.value->is_nan(amax_) || operation_.a.block->scale->is_nan(scale));
  });
}

}  // namespace mxconform
