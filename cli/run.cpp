#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <set>

#include "cli/commands.hpp"
#include "reports/files.hpp"
#include "reports/terminal.hpp"
#include "reports/text.hpp"

namespace mxconform {
namespace {

namespace fs = std::filesystem;

// Before the run, so that its result is not lost at the end.
void make_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (!error && access(folder.c_str(), W_OK) != 0) error = {errno, std::generic_category()};
  if (error) throw InputError(fmt::format("--out {}: {}", folder.string(), error.message()));
}

std::string folder_name(const Launch& launch, std::set<std::string>& taken) {
  std::string stem = fs::path(launch.argument).filename();
  std::ranges::replace_if(
      stem, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '-');
  std::string name = stem;
  for (int copy = 2; !taken.insert(name).second; ++copy) name = fmt::format("{}-{}", stem, copy);
  return name;
}

}  // namespace

ExitStatus run_command(const RunCommand& command) {
  std::vector<Launch> launches;
  launches.reserve(command.targets.size());
  for (const std::string& target : command.targets) launches.push_back(find_target(target));
  make_folder(command.out);

  ExitStatus status = ExitStatus::kPassed;
  std::set<std::string> folder_names;
  for (const Launch& launch : launches) {
    if (&launch != &launches.front()) fmt::print("\n");
    status = worse(status, with_target(launch, [&] {
                     TerminalReport terminal;
                     const Result result = run_target(launch, command.options, terminal);
                     terminal.summarize(result);
                     const fs::path folder = launches.size() == 1
                                                 ? command.out
                                                 : command.out / folder_name(launch, folder_names);
                     make_folder(folder);
                     fmt::print("Report: {}\n", printable(write_result(folder, result).string()));
                     return exit_status_of(result);
                   }));
  }
  return status;
}

}  // namespace mxconform
