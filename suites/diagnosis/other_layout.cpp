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

std::optional<std::string> find_other_layout(const Operand& declared, Shape shape,
                                             const std::function<bool(const Operand&)>& fits) {
  const Layout& own = declared.layout;
  for (const auto& [named, description] : kPackings) {
    const Packing packing = packing_in(declared.block, named);
    if (packing == own.packing || !can_pack(packing, *declared.element) ||
        packed_bytes(packing, shape.length) > packed_bytes(own.packing, shape.length))
      continue;
    Operand other = declared;
    other.layout.packing = packing;
    if (fits(other)) return description;
  }
  if (!declared.is_scaled() || own.scales == ScaleLayout::kOwn) return std::nullopt;
  const ScaleTable table = scale_table(declared, shape);
  for (const ScaleLayout scales : kScaleLayouts) {
    if (scales == own.scales || padded_bytes(scales, table) > padded_bytes(own.scales, table))
      continue;
    Operand other = declared;
    other.layout.scales = scales;
    if (fits(other)) return fmt::format("with the scales in the {} layout", name_of(scales));
  }
  return std::nullopt;
}

}  // namespace mxconform
