#include "harness/schedule.hpp"

#include <algorithm>
#include <utility>

namespace mxconform {
namespace {

constexpr std::size_t kMostErrors = 8;
constexpr std::ptrdiff_t kMostHangs = 2;

}  // namespace

Schedule::Schedule(const std::vector<PlannedCase>& planned)
    : planned_(planned), merging_(planned.size()) {
  for (const PlannedCase& entry : planned) {
    const Case& plan = entry.plan;
    results_.push_back(
        {entry.operation().name, plan.name, plan.tier, plan.unit, plan.planned, plan.not_run});
  }
}

std::optional<Job> Schedule::take() {
  if (next_.case_number == planned_.size()) return std::nullopt;
  const Job job = next_;
  if (++next_.slice_number == planned_[job.case_number].slices.size())
    next_ = {job.case_number + 1, 0};
  return job;
}

bool Schedule::is_given_up(std::size_t case_number) const {
  const std::vector<SliceError>& errors = results_[case_number].errors;
  return errors.size() >= kMostErrors ||
         std::ranges::count(errors, Accident::kHang, &SliceError::kind) >= kMostHangs;
}

bool Schedule::finish(Job job, Tally tally, std::optional<SliceError> error) {
  CaseResult& result = results_[job.case_number];
  if (error) {
    result.errors.push_back(std::move(*error));
    std::ranges::sort(result.errors, {}, [](const SliceError& lost) { return lost.slice.first; });
  }
  Merging& merging = merging_[job.case_number];
  merging.waiting.emplace(job.slice_number, std::move(tally));
  while (auto next = merging.waiting.extract(merging.merged)) {
    result.tally.merge(std::move(next.mapped()));
    ++merging.merged;
  }
  return merging.merged == planned_[job.case_number].slices.size();
}

}  // namespace mxconform
