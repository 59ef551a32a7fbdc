// Finds targets: built-in ones by their manifests, the user's own by path.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace mxconform {

// The program runs as a worker when this is its first argument.
inline constexpr std::string_view kWorkerArgument = "--worker";

// How to start a target's workers.
struct Launch {
  std::string argument;  // as the user typed it
  std::string summary;
  std::string missing;  // why it cannot start, and the remedy
  bool is_family = false;
  std::string variant;
  std::filesystem::path file;
  std::vector<std::string> command;
  std::vector<std::string> environment;  // NAME=value, over the parent's
};

// What to give a compiler as -I, for <mxconform/adapter.hpp>.
std::filesystem::path header_folder();

// In order of name.
std::vector<Launch> built_in_targets();

// Throws InputError if `argument` is neither a built-in name nor a file.
Launch find_target(const std::string& argument);

}  // namespace mxconform
