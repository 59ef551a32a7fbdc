// Describes the command line to other tools, from the definition that parses it.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace mxconform {

// As the first argument, these print what the two functions below return.
inline constexpr std::string_view kManPageArgument = "--man-page";
inline constexpr std::string_view kCompleteArgument = "--complete";

std::string man_page(const CLI::App& program);

// What the last of `words` may become. Files are left to the shell.
std::vector<std::string> completions(const CLI::App& program, std::span<const std::string> words);

}  // namespace mxconform
