#include "results/stored_plan.hpp"

#include <algorithm>

#include "results/combined.hpp"
#include "results/declarations.hpp"
#include "suites/core/tape.hpp"
#include "suites/plan.hpp"

namespace mxconform {
namespace {

// A tape with no digest shows other inputs too: its outputs are then wrong for them.
bool plays(const Case& plan, const Tally& stored) {
  try {
    const std::optional<Tally> again = play_back(plan, stored.tapes);
    return again && (stored.tapes.front().inputs != 0 || again->wrong <= stored.wrong);
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace

const Case* StoredPlan::taped_case(const CaseResult& finished) {
  const Result& run = result_.run_of(finished.part);
  const OfferedOperation* offered = offer_behind(run, finished);
  if (finished.tally.tapes.empty() || !finished.is_complete() || !finished.inputs_of.empty() ||
      offered == nullptr)
    return nullptr;
  std::vector<Case>& cases = by_operation_[{finished.part, finished.operation}];
  const std::size_t number = offered - run.target.operations.data();
  if (cases.empty()) cases = plan_cases(declaration_of(run.target, number), run.selection.seed);
  const auto plan = std::ranges::find(cases, finished.name, &Case::name);
  return plan != cases.end() && plays(*plan, finished.tally) ? &*plan : nullptr;
}

}  // namespace mxconform
