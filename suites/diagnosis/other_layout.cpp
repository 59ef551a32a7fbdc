#include "suites/diagnosis/other_layout.hpp"

#include <fmt/core.h>

namespace mxconform {
namespace {

constexpr std::pair<Packing, const char*> kPackings[] = {{Packing::kLowFirst, "low nibble first"},
                                                         {Packing::kHighFirst, "high nibble first"},
                                                         {Packing::kSplit, "in GGUF's split order"},
                                                         {Packing::kDense, "densely packed"}};
constexpr ScaleLayout kScaleLayouts[] = {ScaleLayout::kLinear, ScaleLayout::kCublas,
                                         ScaleLayout::kAiter, ScaleLayout::kZz};

}  // namespace

std::vector<OtherLayout> other_layouts(const Operand& declared, Shape shape) {
  std::vector<OtherLayout> others;
  const Layout& own = declared.layout;
  for (const auto& [named, text] : kPackings) {
    const Packing packing = packing_in(declared.block, named);
    if (packing != own.packing && can_pack(packing, *declared.element) &&
        packed_bytes(packing, shape.length) <= packed_bytes(own.packing, shape.length))
      others.emplace_back(OtherLayout{declared, text}).operand.layout.packing = packing;
  }
  if (!declared.is_scaled() || own.scales == ScaleLayout::kOwn || declared.has_wide_scale() ||
      declared.has_tiles())
    return others;
  const ScaleTable table = scale_table(declared, shape);
  for (const ScaleLayout scales : kScaleLayouts) {
    if (scales == own.scales || padded_bytes(scales, table) > padded_bytes(own.scales, table))
      continue;
    others.push_back({declared, fmt::format("with the scales in the {} layout", name_of(scales))});
    others.back().operand.layout.scales = scales;
  }
  return others;
}

std::string LayoutFinder::find(const Operand& declared, Shape shape, const Reading& observed,
                               std::size_t probes, const std::function<Reading(Random&)>& probe) {
  std::vector<OtherLayout> fitting = other_layouts(declared, shape);
  const auto keep_those_that_fit = [&](const Reading& fits) {
    std::erase_if(fitting, [&](const OtherLayout& other) { return !fits(other.operand); });
  };
  keep_those_that_fit(observed);
  if (!fitting.empty() && fitting.front().text == confirmed_) return confirmed_;
  Random random(0, "probe");
  bool declared_fits = true;
  for (std::size_t i = 0; i < probes && !fitting.empty(); ++i) {
    const Reading fits = probe(random);
    keep_those_that_fit(fits);
    declared_fits = declared_fits && fits(declared);
  }
  return fitting.empty() || declared_fits ? "" : confirmed_ = fitting.front().text;
}

}  // namespace mxconform
