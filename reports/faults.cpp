#include "reports/faults.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "suites/diagnosis/pattern.hpp"
#include "suites/plan.hpp"

namespace mxconform {
namespace {

void add_sighting(OperationResult& operation, Sighting sighting) {
  std::vector<Fault>& faults = operation.faults;
  const auto same = std::ranges::find_if(
      faults, [&](const Fault& fault) { return fault.finding().id == sighting.finding->id; });
  if (same == faults.end()) {
    faults.push_back(
        {fmt::format("{}-finding-{}", operation.anchor, faults.size() + 1), {sighting}});
    return;
  }
  // Only an ordered sweep has ranges, and it has the exact count and the smallest input.
  const auto worth = [&](const Finding& finding) {
    return std::tuple(
        suite_of(operation.operation).has_input_patterns && tells_site(finding.pattern),
        !finding.ranges.empty(), !finding.diagnosis.empty());
  };
  const bool says_more = worth(*sighting.finding) > worth(same->finding());
  same->sightings.insert(says_more ? same->sightings.begin() : same->sightings.end(), sighting);
}

}  // namespace

bool Fault::is_known() const {
  return std::ranges::none_of(
      sightings, [](const Sighting& sighting) { return sighting.finding->known.empty(); });
}

std::vector<OperationResult> by_operation(std::span<const CaseResult> cases) {
  std::vector<OperationResult> operations;
  std::map<std::pair<std::size_t, std::string>, std::size_t> numbers;
  for (const CaseResult& finished : cases) {
    const auto [number, is_new] =
        numbers.try_emplace({finished.part, finished.operation}, operations.size());
    if (is_new) {
      operations.push_back({parse_operation(finished.operation),
                            fmt::format("operation-{}", operations.size() + 1)});
    }
    OperationResult& operation = operations[number->second];
    operation.cases.push_back(&finished);
    operation.verdict = std::max(operation.verdict, finished.verdict);
    operation.checked += finished.tally.checked;
    operation.not_judged += finished.tally.not_judged();
    for (const Finding& finding : finished.tally.findings)
      add_sighting(operation, {&finished, &finding});
    for (const auto& [id, made] : finished.tally.choices) {
      ChoiceMade& all = operation.choices.try_emplace(id, made).first->second;
      all.values.insert(made.values.begin(), made.values.end());
    }
  }
  return operations;
}

std::vector<const Fault*> gravest_first(const std::vector<OperationResult>& operations) {
  std::vector<const Fault*> faults;
  for (const OperationResult& operation : operations) {
    for (const Fault& fault : operation.faults) faults.push_back(&fault);
  }
  std::ranges::stable_sort(faults, {}, [](const Fault* fault) {
    return std::tuple(!fails(fault->finding().level), fault->is_known(), fault->finding().level);
  });
  return faults;
}

}  // namespace mxconform
