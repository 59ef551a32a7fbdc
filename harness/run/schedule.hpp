// Hands out a run's slices and merges what comes back, in the plan's order whoever ran them.
// Not thread-safe.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "harness/journal/journal_file.hpp"
#include "results/selection.hpp"

namespace mxconform {

struct Job {
  std::size_t case_number;  // among the planned cases
  std::size_t slice_number;

  auto operator<=>(const Job&) const = default;
};

class Schedule {
 public:
  explicit Schedule(const std::vector<PlannedCase>& planned);

  // Throws InputError if the plan has no such slice.
  Job place_of(const FinishedSlice& finished) const;
  // Throws that too, and if the slice is here already and had no reason to run again.
  void add_journalled(FinishedSlice finished);
  std::optional<FinishedSlice> take_journalled(Job job);

  std::optional<Job> take();
  // A case is given up once this much has gone wrong in it, so that a dead target ends soon.
  // Only slices that are merged count, so that it falls at the same slice whoever runs them.
  bool is_given_up(std::size_t case_number) const;
  // True if that was the case's last slice. A slice given up has neither tally nor error.
  bool finish(Job job, FinishedSlice finished);

  std::vector<CaseResult>& results() { return results_; }

 private:
  const std::vector<PlannedCase>& planned_;
  Job next_{0, 0};
  // By operation and number in plan_cases.
  std::map<std::pair<std::size_t, std::size_t>, std::size_t> cases_;
  std::map<Job, FinishedSlice> journalled_;
  std::map<Job, FinishedSlice> waiting_;  // for an earlier slice of their case
  std::vector<std::size_t> merged_;       // how many slices of each case
  std::vector<CaseResult> results_;
};

// Once its last slice is merged: gives a case of `run` its diagnoses and its verdict.
void conclude_case(const Result& run, const PlannedCase& planned, std::uint32_t device,
                   CaseResult& result);

}  // namespace mxconform
