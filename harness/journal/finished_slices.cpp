#include "harness/journal/finished_slices.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace mxconform {

FinishedSlices::FinishedSlices(const std::vector<PlannedCase>& plan) : plan_(plan) {
  for (std::size_t i = 0; i < plan.size(); ++i)
    cases_[{plan[i].operation_number, plan[i].case_number}] = i;
}

Job FinishedSlices::place_of(const FinishedSlice& finished) const {
  const auto found = cases_.find({finished.operation, finished.case_number});
  if (found != cases_.end()) {
    const std::vector<IndexRange>& slices = plan_[found->second].slices;
    const auto slice =
        std::ranges::lower_bound(slices, finished.slice.first, {}, &IndexRange::first);
    if (slice != slices.end() && slice->first == finished.slice.first &&
        slice->end == finished.slice.end)
      return {found->second, static_cast<std::size_t>(slice - slices.begin())};
  }
  throw InputError("it holds a slice that the plan does not have");
}

void FinishedSlices::add(FinishedSlice finished) {
  const Job job = place_of(finished);
  const auto [entry, is_new] = slices_.try_emplace({job.case_number, job.slice_number});
  if (!is_new && !entry->second.was_interrupted && !entry->second.hung() &&
      !entry->second.loaded_code()) {
    const PlannedCase& planned = plan_[job.case_number];
    throw InputError(fmt::format("it holds a slice of {} {} twice", planned.operation().name,
                                 planned.plan.name));
  }
  entry->second = std::move(finished);
}

std::optional<FinishedSlice> FinishedSlices::take(Job job) {
  auto entry = slices_.extract({job.case_number, job.slice_number});
  return entry ? std::optional(std::move(entry.mapped())) : std::nullopt;
}

}  // namespace mxconform
