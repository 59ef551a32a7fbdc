#include "reports/clause_table.hpp"

#include <algorithm>

#include "spec/conformance.hpp"

namespace mxconform {
namespace {

View cell(const Subject& row, const BlockFormat& format,
          const std::vector<OperationResult>& operations) {
  const OperationResult* worst = nullptr;
  const Fault* gravest = nullptr;
  for (const OperationResult& result : operations) {
    if (!speaks_to(result.operation, row, format)) continue;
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
  for (const Subject& row : kSubjects) {
    View& view = rows.emplace_back(
        View{{{"subject", std::string(row.title)}, {"clause", std::string(row.clause)}}});
    for (const BlockFormat& format : kBlockFormats) {
      if (format.is_mx()) view.lists["cells"].push_back(cell(row, format, operations));
    }
  }
  return rows;
}

}  // namespace mxconform
