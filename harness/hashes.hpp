// SHA-256, in hex, of what a result must identify.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "harness/selection.hpp"

namespace mxconform {

std::string sha256_of_file(const std::filesystem::path& path);
std::string sha256_of_plan(const std::vector<PlannedCase>& plan, std::uint64_t seed);

}  // namespace mxconform
