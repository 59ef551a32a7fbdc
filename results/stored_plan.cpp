#include "results/stored_plan.hpp"

#include <algorithm>

#include "results/declarations.hpp"
#include "results/releases.hpp"
#include "suites/plan.hpp"

namespace mxconform {

const Case* StoredPlan::taped_case(const CaseResult& finished) {
  const Result& run = result_.run_of(finished.part);
  const std::vector<OfferedOperation>& operations = run.target.operations;
  const auto offered = std::ranges::find(operations, finished.operation, &OfferedOperation::name);
  if (finished.tally.tapes.empty() || !finished.is_complete() || offered == operations.end())
    return nullptr;
  const Operation operation = parse_operation(finished.operation);
  if (edition_of_inputs(run.suite_version, operation) !=
      edition_of_inputs(MXCONFORM_VERSION, operation))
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
