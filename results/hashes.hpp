// SHA-256, in hex, of what a result must identify.
#pragma once

#include <filesystem>
#include <stop_token>
#include <string>
#include <vector>

#include "results/selection.hpp"

namespace mxconform {

// Throws InputError if it cannot read the file, or is stopped.
std::string sha256_of_file(const std::filesystem::path& path, const std::stop_token& stop = {});
std::string sha256_of_plan(const std::vector<PlannedCase>& plan, std::uint64_t seed);

}  // namespace mxconform
