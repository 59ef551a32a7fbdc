#include "reports/clause_table.hpp"

#include <algorithm>

#include "spec/conformance.hpp"

namespace mxconform {
namespace {

struct Row {
  std::string_view subject;
  bool (*is_tried_by)(const Operation& operation, const BlockFormat& format);
  std::string_view clause;
};

template <Kind... kKinds>
bool is_one_of(const Operation& operation, const BlockFormat& format) {
  return ((operation.kind == kKinds) || ...) && concerns(operation, format);
}

bool is_on_scales(const Operation& operation, const BlockFormat& format) {
  return operation.a.element == format.scale;
}

constexpr Row kRows[] = {
    {"Element codes", is_one_of<Kind::kDecode, Kind::kLimits>, "OFP8 5.1, MX 5.3"},
    {"Conversion to elements", is_one_of<Kind::kEncode, Kind::kScaledEncode>, "OFP8 5.2.1, MX 5.3"},
    {"Scale codes", is_on_scales, "MX 5.4.1"},
    {"Value of a block", is_one_of<Kind::kDequantize>, "MX 5.1"},
    {"Dot products", is_one_of<Kind::kDot, Kind::kGemm>, "MX 6.1, 6.2"},
    {"Conversion to a block", is_one_of<Kind::kQuantize>, "MX 6.3"},
    {"Packing", is_one_of<Kind::kPack, Kind::kUnpack>, "as declared"},
};

View cell(const Row& row, const BlockFormat& format,
          const std::vector<OperationResult>& operations) {
  const OperationResult* worst = nullptr;
  const Fault* gravest = nullptr;
  for (const OperationResult& result : operations) {
    if (!row.is_tried_by(result.operation, format)) continue;
    if (worst == nullptr || result.verdict > worst->verdict) worst = &result;
    for (const Fault& fault : result.faults) {
      if (gravest == nullptr || fault.finding().level < gravest->finding().level) gravest = &fault;
    }
  }
  if (worst == nullptr) return {{{"verdict", ""}}};
  const bool blames = gravest != nullptr && worst->verdict != Verdict::kError;
  return {{{"verdict", std::string(name_of(worst->verdict))},
           {"anchor", blames ? gravest->anchor : worst->anchor},
           {"level", blames ? std::string(name_of(gravest->finding().level)) : ""}}};
}

}  // namespace

std::vector<View> clause_table(const std::vector<OperationResult>& operations) {
  std::vector<View> rows;
  for (const Row& row : kRows) {
    View& view = rows.emplace_back(
        View{{{"subject", std::string(row.subject)}, {"clause", std::string(row.clause)}}});
    for (const BlockFormat& format : kBlockFormats) {
      if (format.is_mx()) view.lists["cells"].push_back(cell(row, format, operations));
    }
  }
  return rows;
}

}  // namespace mxconform
