#include "harness/stored_plan.hpp"

#include <algorithm>

#include "harness/declarations.hpp"
#include "suites/plan.hpp"

namespace mxconform {

const Case* StoredPlan::taped_case(const CaseResult& finished) {
  const std::vector<OfferedOperation>& operations = result_.target.operations;
  const auto offered = std::ranges::find(operations, finished.operation, &OfferedOperation::name);
  if (finished.tally.tapes.empty() || !finished.is_complete() || offered == operations.end() ||
      result_.suite_version != MXCONFORM_VERSION)
    return nullptr;
  std::vector<Case>& cases = by_operation_[finished.operation];
  if (cases.empty()) {
    cases = plan_cases(declaration_of(result_.target, offered - operations.begin()),
                       result_.selection.seed);
  }
  const auto plan = std::ranges::find(cases, finished.name, &Case::name);
  return plan == cases.end() || plan->keeps != Case::Keeps::kTapes ? nullptr : &*plan;
}

}  // namespace mxconform
