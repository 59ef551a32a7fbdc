#include <fmt/core.h>

#include <algorithm>
#include <deque>

#include "cli/commands.hpp"
#include "harness/journal/journal.hpp"
#include "reports/files.hpp"
#include "reports/folder_lock.hpp"
#include "reports/terminal.hpp"

namespace mxconform {
namespace {

// Leaves the result in `entry`, or the reason why there is none.
ExitStatus run_one(const RunCommand& command, const Launch& launch, Gatekeeper& gate,
                   Journal& journal, IndexEntry& entry) {
  try {
    TerminalReport terminal;
    Result& result = entry.result.emplace(run_target(launch, command.options, journal, terminal));
    terminal.summarize(result);
    gate.judge(result);
    print_line("Report: " + write_result(command.out / entry.folder, result).string());
    if (!result.selection.is_shard()) return exit_status_of(result);
    fmt::print(
        "{}; `mxconform merge` of all {} gives the verdict.\n",
        result.cases.empty() ? "The plan has no slice left for this shard" : "This is one shard",
        result.selection.shard.count);
    return result.cases.empty() ? ExitStatus::kPassed : exit_status_of(result);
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
  // The subfolders are let go first, so that a refusal leaves no empty folder.
  const FolderLock lock(command.out);
  std::deque<FolderLock> locks;
  for (const std::string& folder : folders) {
    if (has_index) locks.emplace_back(command.out / folder);
  }
  retire_results(command.out);
  for (const std::string& folder : folders) retire_results(command.out / folder);

  std::vector<Launch> launches;
  for (const std::string& target : command.targets) launches.push_back(find_target(target));
  if (has_index) check_baseline_folder(command.gate);
  std::vector<Gatekeeper> gates;
  for (const std::string& name : folder_names(command.targets))
    gates.emplace_back(command.gate, command.options.selection, name);
  if (has_index) prepare_for_index(command.out);
  for (const std::string& folder : folders) prepare_for_result(command.out / folder);

  ExitStatus status = ExitStatus::kPassed;
  std::vector<IndexEntry> entries;
  std::deque<Journal> journals;
  bool was_stopped = false;
  for (std::size_t i = 0; i < launches.size(); ++i) {
    if (i > 0) fmt::print("\n");
    IndexEntry& entry = entries.emplace_back(IndexEntry{launches[i].argument, folders[i]});
    Journal& journal = journals.emplace_back(
        JournalOptions{command.out / folders[i], command.resume,
                       has_index ? folders : std::vector<std::string>(), command.gate.meta});
    status = worse(status, with_target(launches[i], [&] {
                     return run_one(command, launches[i], gates[i], journal, entry);
                   }));
    was_stopped |= journal.has_begun() && !entry.result;
  }
  if (has_index) print_line("\nAll targets: " + write_index(command.out, entries).string());
  // Only now, so that --resume need not repeat the targets that had ended.
  if (!was_stopped) std::ranges::for_each(journals, &Journal::release);
  return status;
}

}  // namespace mxconform
