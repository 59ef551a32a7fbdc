// --baseline, --update-baseline, --require and --meta, for any command that makes a result.
#pragma once

#include <filesystem>
#include <optional>

#include "results/baseline.hpp"

namespace mxconform {

struct GateOptions {
  std::optional<std::filesystem::path> baseline;  // a file, or a folder of them
  bool update_baseline = false;
  std::vector<std::string> required;
  std::map<std::string, std::string> meta;
};

Baseline read_baseline(const std::filesystem::path& file);

// For several targets. Throws InputError if --baseline names anything else.
void check_baseline_folder(const GateOptions& options);

class Gatekeeper {
 public:
  // Before the run, so that a bad baseline costs no time. `name` picks one from a folder.
  Gatekeeper(const GateOptions& options, const Selection& selection, const std::string& name);

  // Notes in `result` what the gate finds, and prints it.
  void judge(Result& result);

 private:
  void update(const Result& result);

  const GateOptions& options_;
  std::filesystem::path file_;
  Baseline baseline_;
};

}  // namespace mxconform
