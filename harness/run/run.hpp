// Runs the selected cases of one target on a pool of workers.
#pragma once

#include <optional>
#include <span>

#include "harness/workers/catalog.hpp"
#include "harness/workers/worker.hpp"
#include "results/record.hpp"

namespace mxconform {

class Journal;

struct RunOptions {
  Selection selection;
  unsigned jobs = 1;
  Worker::Seconds timeout{30};
  // Empty for every device of the machine.
  std::optional<std::uint32_t> device = 0;
};

struct Headway {
  // Counted in slices: a check of one case can cost a million times that of another.
  double share = 0;
  std::uint64_t checks = 0;
};

// Called on one thread at a time.
class Observer {
 public:
  virtual ~Observer() = default;
  // `notice` is for the user, and may be empty.
  virtual void started(const Result& result, const std::string& notice) = 0;
  virtual void progressed(Headway headway) = 0;
  // The cases of one operation at one tier, in the plan's order.
  virtual void finished(std::span<const CaseResult> cases) = 0;
};

// Both throw InputError for a bad adapter or selection, and Unavailable if nothing can run.
Description describe_target(const Launch& launch);
Result run_target(const Launch& launch, const RunOptions& options, Journal& journal,
                  Observer& observer);

}  // namespace mxconform
