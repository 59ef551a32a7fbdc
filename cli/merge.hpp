// `merge`: the shards of a run, or the parts of a product. Each may throw InputError.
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
  std::optional<std::string> product;
  std::string version;
  GateOptions gate;
  std::filesystem::path out = "mxconform-results";
};

// Whether writing to its --out would replace a result that is to be merged.
bool overwrites_input(const MergeCommand& command);

ExitStatus merge_command(const MergeCommand& command);

}  // namespace mxconform
