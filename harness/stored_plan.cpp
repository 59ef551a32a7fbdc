#include "harness/stored_plan.hpp"

#include <algorithm>

#include "harness/declarations.hpp"
#include "suites/plan.hpp"

namespace mxconform {

std::string_view edition_of_inputs(std::string_view suite_version) {
  // 0.2.0 only added cases.
  return suite_version == "0.2.0" ? "0.1.0" : suite_version;
}

const Case* StoredPlan::taped_case(const CaseResult& finished) {
  const Result& run = result_.run_of(finished.part);
  const std::vector<OfferedOperation>& operations = run.target.operations;
  const auto offered = std::ranges::find(operations, finished.operation, &OfferedOperation::name);
  if (finished.tally.tapes.empty() || !finished.is_complete() || offered == operations.end() ||
      edition_of_inputs(run.suite_version) != edition_of_inputs(MXCONFORM_VERSION))
    return nullptr;
  std::vector<Case>& cases = by_operation_[{finished.part, finished.operation}];
  if (cases.empty()) {
    cases =
        plan_cases(declaration_of(run.target, offered - operations.begin()), run.selection.seed);
  }
  const auto plan = std::ranges::find(cases, finished.name, &Case::name);
  return plan == cases.end() || plan->keeps != Case::Keeps::kTapes ? nullptr : &*plan;
}

}  // namespace mxconform
