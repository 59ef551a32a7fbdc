// `merge`: the shards of a run, or the parts of a combined result. Each may throw InputError.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "cli/gate.hpp"
#include "results/verdicts.hpp"

namespace mxconform {

struct MergeCommand {
  std::vector<std::string> folders;
  std::optional<std::string> name;  // of a combined result
  std::string version;
  GateOptions gate;
  std::filesystem::path out = "mxconform-results";
};

// Whether writing to its --out would replace a result that is to be merged.
bool overwrites_input(const MergeCommand& command);

ExitStatus merge_command(const MergeCommand& command);

}  // namespace mxconform
