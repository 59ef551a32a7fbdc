// Starts a user's adapter from the files in cli/templates/.
#pragma once

#include <filesystem>
#include <string>

#include "results/verdicts.hpp"

namespace mxconform {

struct InitCommand {
  std::string language;
  std::filesystem::path folder = "my-adapter";
};

// Writes every file or none, and replaces nothing. Throws InputError.
ExitStatus init_command(const InitCommand& command);

}  // namespace mxconform
