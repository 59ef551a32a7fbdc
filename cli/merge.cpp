#include "harness/journal/merge.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <set>

#include "cli/commands.hpp"
#include "reports/files.hpp"
#include "reports/folder_lock.hpp"
#include "reports/terminal.hpp"
#include "reports/text.hpp"
#include "results/combined.hpp"
#include "results/hashes.hpp"
#include "results/machine.hpp"

namespace mxconform {
namespace {

namespace fs = std::filesystem;

bool holds(const fs::path& folder, const char* file) {
  std::error_code unreadable;
  return fs::exists(folder / file, unreadable);
}

// The folder itself; or those in it, which are shards, or the targets of one shard.
std::vector<fs::path> journalled_in(const fs::path& folder) {
  // Beside an index, a journal is left from an earlier run of one target.
  if (holds(folder, kJournalFile) && indexed_folders(folder).empty()) return {folder};
  std::vector<fs::path> found;
  std::error_code no_folder;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, no_folder)) {
    if (holds(entry.path(), kJournalFile)) found.push_back(entry.path());
  }
  std::ranges::sort(found);
  return found;
}

struct FoundShards {
  // Each target's folder, in the order of the run; one empty name if it had one target.
  std::vector<std::string> folders;
  std::map<std::string, std::vector<SavedShard>> by_folder;
  std::vector<std::string> lacks;

  void expect(const std::string& folder) {
    if (by_folder.try_emplace(folder).second) folders.push_back(folder);
  }
};

// By a shard's --out: the targets' folders of the run that wrote its index. Any other folder in
// there is left from an earlier run.
std::map<fs::path, std::vector<std::string>> current_targets(
    const std::vector<SavedShard>& shards) {
  std::map<fs::path, std::vector<std::string>> current;
  for (const SavedShard& shard : shards) {
    const std::vector<Opening>& openings = shard.journal.openings;
    const fs::path out = shard.folder.parent_path();
    if (openings.empty() || openings.back().folders.empty() || current.contains(out)) continue;
    if (std::ranges::count(indexed_folders(out), shard.folder) > 0)
      current[out] = openings.back().folders;
  }
  return current;
}

FoundShards find_shards(const std::vector<std::string>& arguments) {
  FoundShards found;
  std::vector<SavedShard> shards;
  for (const std::string& argument : arguments) {
    const std::vector<fs::path> inside = journalled_in(argument);
    for (const fs::path& folder : inside) shards.push_back({folder});
    if (!inside.empty()) continue;
    if (fs::is_regular_file(result_file(argument))) {
      throw InputError(
          "{} is no shard: it has no {}. Name a shard's whole folder, or join whole results with "
          "--product NAME",
          argument, kJournalFile);
    }
    found.lacks.push_back(argument + " holds no shard");
  }
  on_every_core(shards.size(), [&](std::size_t i) {
    // In this order: a result is written after the journal's last slice.
    shards[i].has_result = holds(shards[i].folder, kResultFile);
    shards[i].journal = read_journal(shards[i].folder / kJournalFile);
  });

  const std::set<fs::path> named(arguments.begin(), arguments.end());
  const auto current = current_targets(shards);
  for (SavedShard& shard : shards) {
    const auto listed = current.find(shard.folder.parent_path());
    const bool is_indexed = listed != current.end() && !named.contains(shard.folder);
    if (is_indexed && std::ranges::count(listed->second, shard.folder.filename().string()) == 0)
      continue;
    if (shard.journal.openings.empty()) {
      found.lacks.push_back(
          fmt::format("{} is cut short or damaged", (shard.folder / kJournalFile).string()));
      continue;
    }
    // One target's folders may be picked from a run of several.
    const std::vector<std::string>& targets =
        is_indexed ? listed->second : shard.journal.openings.back().folders;
    const bool is_alone = targets.empty() || named.contains(shard.folder);
    if (!is_alone) std::ranges::for_each(targets, [&](const auto& name) { found.expect(name); });
    const std::string folder = is_alone ? "" : shard.folder.filename();
    found.expect(folder);
    found.by_folder[folder].push_back(std::move(shard));
  }
  if (found.folders.empty()) throw InputError("nothing to merge: " + found.lacks.front());
  if (found.folders.size() > 1 && found.by_folder.contains("")) {
    throw InputError("{} is foreign: it is a run of one target, and others of several",
                     found.by_folder[""].front().folder.string());
  }
  return found;
}

// `merge z/* --out z/merged` names its own --out the second time.
std::vector<std::string> inputs_of(const MergeCommand& command) {
  if (command.name) return command.folders;
  std::vector<std::string> inputs = command.folders;
  std::erase_if(inputs, [&](const std::string& folder) {
    std::error_code absent;
    return fs::equivalent(folder, command.out, absent) && journalled_in(folder).empty();
  });
  return inputs.empty() ? command.folders : inputs;
}

ExitStatus write_merged(const Result& result, const fs::path& folder) {
  print_line("Report: " + write_result(folder, result).string());
  return exit_status_of(result);
}

void hold_to_gate(const GateOptions& options, const std::string& folder, Result& result) {
  for (const auto& [key, value] : options.meta) result.meta[key] = value;
  const std::string name = folder.empty() ? folder_names(std::array{result.argument})[0] : folder;
  Gatekeeper(options, result.selection, name).judge(result);
}

ExitStatus merge_run(const MergeCommand& command) {
  FoundShards found = find_shards(inputs_of(command));
  const bool has_index = !found.folders.front().empty();
  if (has_index) {
    check_baseline_folder(command.gate);
    prepare_for_index(command.out);
  }
  // All of them before any is written: a foreign shard must leave no result.
  std::vector<IndexEntry> entries;
  std::deque<FolderLock> locks;
  for (const std::string& folder : found.folders) {
    IndexEntry& entry = entries.emplace_back(IndexEntry{folder, folder});
    std::vector<SavedShard>& shards = found.by_folder[folder];
    if (shards.empty()) continue;
    if (has_index) locks.emplace_back(command.out / folder);
    entry.argument = entry.result.emplace(merge_shards(std::move(shards), found.lacks)).argument;
  }

  ExitStatus status = ExitStatus::kPassed;
  for (IndexEntry& entry : entries) {
    if (&entry != entries.data()) fmt::print("\n");
    if (!entry.result) {
      entry.problem = "all of its shards are missing";
      complain(entry.argument + ": " + entry.problem);
      status = worse(status, ExitStatus::kIncomplete);
      continue;
    }
    print_result(title_text(*entry.result), *entry.result);
    hold_to_gate(command.gate, entry.folder, *entry.result);
    status = worse(status, write_merged(*entry.result, command.out / entry.folder));
  }
  if (has_index) print_line("\nAll targets: " + write_index(command.out, entries).string());
  return status;
}

ExitStatus merge_parts(const MergeCommand& command) {
  if (command.name->empty()) throw InputError("--product is empty");
  std::vector<Part> parts;
  std::map<std::string, fs::path> by_hash;
  for (const std::string& folder : command.folders) {
    if (lacks_index_file(folder)) {
      throw InputError(
          "{} has no index.json to say that every target ran; name the folders of those to join",
          folder);
    }
    for (const IndexEntry& entry : targets_in(folder)) {
      if (!entry.problem.empty()) {
        throw InputError(
            "{} has no result for {}; run it again, or name the folders of the targets to join",
            folder, entry.argument);
      }
      const fs::path path = entry.folder;
      if (parts.size() == kMostParts)
        throw InputError("a combined result has at most {} parts", kMostParts);
      const Part& part =
          parts.emplace_back(Part{read_result(path), sha256_of_file(result_file(path))});
      if (const std::string reason = why_no_part(part.result); !reason.empty())
        throw InputError("{} cannot be a part: {}", path.string(), reason);
      if (const auto [same, is_new] = by_hash.emplace(part.result_sha256, path); !is_new) {
        throw InputError("a part is repeated: it is in {} and in {}", same->second.string(),
                         path.string());
      }
    }
  }
  const Result combined = combine(
      {*command.name, command.version, command.gate.required, command.gate.meta}, std::move(parts));
  print_combined(combined);
  print_gate(combined);
  return write_merged(combined, command.out);
}

}  // namespace

bool overwrites_input(const MergeCommand& command) {
  // What `merge` retires or writes: the folder, and those of its targets.
  std::vector<fs::path> written = indexed_folders(command.out);
  written.push_back(command.out);
  const auto is_written = [&](const fs::path& input) {
    const fs::path folder = fs::absolute(result_file(input)).parent_path();
    std::error_code absent;
    return fs::exists(input, absent) &&
           std::ranges::any_of(written, [&](const fs::path& candidate) {
             return fs::equivalent(candidate, folder, absent);
           });
  };
  return holds(command.out, kJournalFile) ||
         std::ranges::any_of(inputs_of(command), [&](const std::string& input) {
           return is_written(input) || std::ranges::any_of(indexed_folders(input), is_written);
         });
}

ExitStatus merge_command(const MergeCommand& command) {
  if (overwrites_input(command)) {
    throw InputError("--out {} holds a journal, or what is to be merged; give another folder",
                     command.out.string());
  }
  const FolderLock lock(command.out);
  retire_results(command.out);
  return command.name ? merge_parts(command) : merge_run(command);
}

}  // namespace mxconform
