// Follows up a finding or an accident: the input behind it, and a command that shows it again.
#pragma once

#include <string>

#include "harness/workers/worker.hpp"
#include "results/selection.hpp"

namespace mxconform {

// Where a replay writes by default, so that it does not replace the result that it came from.
inline constexpr std::string_view kReplayFolder = "mxconform-replay";

// For a POSIX shell; unchanged if it needs no quotes.
std::string shell_quoted(const std::string& word);

// " --formats FILE", or nothing.
inline std::string formats_option(const Selection& selection) {
  return selection.formats.empty() ? "" : " --formats " + shell_quoted(selection.formats_file);
}

class Replayer {
 public:
  Replayer(const std::string& target, const Selection& selection, const PlannedCase& planned,
           std::uint32_t device)
      : target_(target), selection_(selection), planned_(planned), device_(device) {}

  Request request_for(IndexRange slice) const;

  // The worker has just had `mishap` in `request`.
  SliceError narrow(Worker& worker, Request request, Mishap mishap) const;

  // By its input if that shows the fault alone, and otherwise by its whole batch.
  std::string command_for(Worker& worker, const Finding& finding) const;
  std::string batch_command(const Site& site) const;

 private:
  std::string command(const std::string& options) const;

  const std::string& target_;
  const Selection& selection_;
  const PlannedCase& planned_;
  std::uint32_t device_;
};

// What can be judged of the slice that `error` lost, within a fixed number of further accidents.
// It holds no map and no tapes, which would have holes.
Tally salvage(Worker& worker, const Replayer& replayer, Declaration declaration, SliceError error);

}  // namespace mxconform
