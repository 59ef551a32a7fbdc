// Journalled slices, each put in its place in the plan.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "harness/journal/journal_file.hpp"
#include "harness/run/schedule.hpp"

namespace mxconform {

class FinishedSlices {
 public:
  explicit FinishedSlices(const std::vector<PlannedCase>& plan);

  // Throws InputError if the plan has no such slice.
  Job place_of(const FinishedSlice& finished) const;
  // Throws that too, and if the slice is here already and had no reason to run again.
  void add(FinishedSlice finished);
  std::optional<FinishedSlice> take(Job job);

 private:
  using Numbers = std::pair<std::size_t, std::size_t>;

  const std::vector<PlannedCase>& plan_;
  std::map<Numbers, std::size_t> cases_;  // by operation and number in plan_cases
  std::map<Numbers, FinishedSlice> slices_;
};

}  // namespace mxconform
