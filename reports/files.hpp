// The files of a result folder.
#pragma once

#include <filesystem>
#include <string_view>

#include "harness/record.hpp"

namespace mxconform {

// Whole or not at all. Throws InputError if the file cannot be written.
void write_file(const std::filesystem::path& path, std::string_view text);

// Returns the path of the file that a person should open.
std::filesystem::path write_result(const std::filesystem::path& folder, const Result& result);

}  // namespace mxconform
