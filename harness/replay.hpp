// Follows up a finding or an accident: the input behind it, and a command that shows it again.
#pragma once

#include <string>

#include "harness/selection.hpp"
#include "harness/worker.hpp"

namespace mxconform {

// Where a replay writes by default, so that it does not replace the result that it came from.
inline constexpr std::string_view kReplayFolder = "mxconform-replay";

// For a POSIX shell; unchanged if it needs no quotes.
std::string shell_quoted(const std::string& word);

class Replayer {
 public:
  Replayer(const std::string& target, const Selection& selection, const PlannedCase& planned,
           Worker& worker)
      : target_(target), selection_(selection), planned_(planned), worker_(worker) {}

  Request request_for(IndexRange slice) const;

  // The worker has just had `mishap` in `slice`.
  SliceError narrow(IndexRange slice, Mishap mishap);

  // By its input if that shows the fault alone, and otherwise by its whole batch.
  std::string command_for(const Finding& finding);

 private:
  std::string command(const std::string& options) const;
  std::string batch_command(const Site& site) const;

  const std::string& target_;
  const Selection& selection_;
  const PlannedCase& planned_;
  Worker& worker_;
};

}  // namespace mxconform
