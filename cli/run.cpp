#include <fmt/core.h>

#include "cli/commands.hpp"
#include "reports/files.hpp"
#include "reports/terminal.hpp"
#include "reports/text.hpp"

namespace mxconform {
namespace {

namespace fs = std::filesystem;

// Leaves the result in `entry`, or the reason why there is none.
ExitStatus run_one(const RunCommand& command, const Launch& launch, Gatekeeper& gate,
                   IndexEntry& entry) {
  try {
    TerminalReport terminal;
    Result& result = entry.result.emplace(run_target(launch, command.options, terminal));
    terminal.summarize(result);
    gate.judge(result);
    const fs::path report = write_result(command.out / entry.folder, result);
    fmt::print("Report: {}\n", printable(report.string()));
    return exit_status_of(result);
  } catch (const std::runtime_error& error) {
    entry.result.reset();
    entry.problem = error.what();
    throw;
  }
}

}  // namespace

ExitStatus run_command(const RunCommand& command) {
  const bool has_index = command.targets.size() > 1;
  const std::vector<std::string> folders =
      has_index ? folder_names(command.targets) : std::vector{std::string()};
  retire_results(command.out);
  for (const std::string& folder : folders) retire_results(command.out / folder);

  std::vector<Launch> launches;
  launches.reserve(command.targets.size());
  for (const std::string& target : command.targets) launches.push_back(find_target(target));
  if (has_index && command.gate.baseline && !fs::is_directory(*command.gate.baseline))
    throw InputError("with several targets, --baseline names a folder that holds a file for each");
  std::vector<Gatekeeper> gates;
  gates.reserve(launches.size());
  for (const std::string& name : folder_names(command.targets))
    gates.emplace_back(command.gate, command.options.selection, name);
  if (has_index) prepare_for_index(command.out);
  for (const std::string& folder : folders) prepare_for_result(command.out / folder);

  ExitStatus status = ExitStatus::kPassed;
  std::vector<IndexEntry> entries;
  for (std::size_t i = 0; i < launches.size(); ++i) {
    if (i > 0) fmt::print("\n");
    IndexEntry& entry = entries.emplace_back(IndexEntry{launches[i].argument, folders[i]});
    status = worse(status, with_target(launches[i], [&] {
                     return run_one(command, launches[i], gates[i], entry);
                   }));
  }
  if (has_index)
    fmt::print("\nAll targets: {}\n", printable(write_index(command.out, entries).string()));
  return status;
}

}  // namespace mxconform
