// Hands out a run's slices and merges what comes back, in the plan's order whoever ran them.
// Not thread-safe.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "results/record.hpp"
#include "results/selection.hpp"

namespace mxconform {

struct Job {
  std::size_t case_number;  // among the planned cases
  std::size_t slice_number;
};

class Schedule {
 public:
  explicit Schedule(const std::vector<PlannedCase>& planned);

  std::optional<Job> take();
  // A case is given up once this much has gone wrong in it, so that a dead target ends soon.
  // Only slices that are merged count, so that it falls at the same slice whoever runs them.
  bool is_given_up(std::size_t case_number) const;
  // True if that was the case's last slice. A slice given up has neither tally nor error.
  bool finish(Job job, Tally tally, std::optional<SliceError> error);

  std::vector<CaseResult>& results() { return results_; }

 private:
  struct Waiting {
    Tally tally;
    std::optional<SliceError> error;
  };
  struct Merging {
    std::size_t merged = 0;
    std::map<std::size_t, Waiting> waiting;
  };

  const std::vector<PlannedCase>& planned_;
  Job next_{0, 0};
  std::vector<Merging> merging_;
  std::vector<CaseResult> results_;
};

// Once its last slice is merged: gives a case of `run` its diagnoses and its verdict.
void conclude_case(const Result& run, const PlannedCase& planned, std::uint32_t device,
                   CaseResult& result);

}  // namespace mxconform
