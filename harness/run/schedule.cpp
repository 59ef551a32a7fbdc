#include "harness/run/schedule.hpp"

#include <algorithm>
#include <utility>

#include "harness/run/replay.hpp"
#include "results/verdicts.hpp"
#include "suites/plan.hpp"

namespace mxconform {
namespace {

constexpr std::size_t kMostErrors = 8;
constexpr std::ptrdiff_t kMostHangs = 2;

}  // namespace

Schedule::Schedule(const std::vector<PlannedCase>& planned)
    : planned_(planned), merged_(planned.size()) {
  for (const PlannedCase& entry : planned) {
    const Case& plan = entry.plan;
    cases_[{entry.operation_number, entry.case_number}] = results_.size();
    results_.push_back(
        {entry.operation().name, plan.name, plan.tier, plan.unit, plan.planned, plan.not_run});
  }
}

Job Schedule::place_of(const FinishedSlice& finished) const {
  const auto found = cases_.find({finished.operation, finished.case_number});
  if (found != cases_.end()) {
    const std::vector<IndexRange>& slices = planned_[found->second].slices;
    const auto slice =
        std::ranges::lower_bound(slices, finished.slice.first, {}, &IndexRange::first);
    if (slice != slices.end() && slice->first == finished.slice.first &&
        slice->end == finished.slice.end)
      return {found->second, static_cast<std::size_t>(slice - slices.begin())};
  }
  throw InputError("it holds a slice that the plan does not have");
}

void Schedule::add_journalled(FinishedSlice finished) {
  const Job job = place_of(finished);
  const auto [entry, is_new] = journalled_.try_emplace(job);
  if (!is_new && !entry->second.was_interrupted && !entry->second.hung() &&
      !entry->second.loaded_code()) {
    const PlannedCase& planned = planned_[job.case_number];
    throw InputError("it holds a slice of {} {} twice", planned.operation().name,
                     planned.plan.name);
  }
  entry->second = std::move(finished);
}

std::optional<FinishedSlice> Schedule::take_journalled(Job job) {
  auto entry = journalled_.extract(job);
  return entry ? std::optional(std::move(entry.mapped())) : std::nullopt;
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

bool Schedule::finish(Job job, FinishedSlice finished) {
  CaseResult& result = results_[job.case_number];
  std::size_t& merged = merged_[job.case_number];
  waiting_[job] = std::move(finished);
  for (; auto entry = waiting_.extract({job.case_number, merged}); ++merged) {
    FinishedSlice& next = entry.mapped();
    // Another worker or shard may have run on. A fault that it found is still a fault.
    const bool is_late = is_given_up(job.case_number);
    if (!is_late || !next.tally.findings.empty()) result.tally.merge(std::move(next.tally));
    if (!is_late && next.error) result.errors.push_back(std::move(*next.error));
  }
  return merged == planned_[job.case_number].slices.size();
}

void conclude_case(const Result& run, const PlannedCase& planned, std::uint32_t device,
                   CaseResult& result) {
  std::uint64_t indices = 0;
  for (const IndexRange slice : planned.slices) indices += slice.end - slice.first;
  if (indices < planned.plan.indices) {
    // One batch, or a shard's share, has no count of its own in the plan.
    if (result.errors.empty()) result.planned = result.tally.checked + result.tally.not_judged();
    // Nothing follows from a map full of holes; the shard's journal keeps the pieces.
    if (run.selection.is_shard()) result.tally.map.clear();
  }
  conclude(planned.operation(), planned.plan, result.tally);
  const Replayer replayer(run.argument, run.selection, planned, device);
  for (Finding& finding : result.tally.findings) {
    if (finding.replay.empty()) finding.replay = replayer.batch_command(finding.example.site);
  }
  result.verdict = verdict_of(result, run.selection.strict);
}

}  // namespace mxconform
