// The commands that work on saved results alone. Each may throw InputError.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "results/verdicts.hpp"

namespace mxconform {

ExitStatus report_command(const std::vector<std::string>& folders,
                          const std::filesystem::path& out);
ExitStatus diff_command(const std::filesystem::path& first, const std::filesystem::path& second);
ExitStatus verify_command(const std::filesystem::path& folder);

}  // namespace mxconform
