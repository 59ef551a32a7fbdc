#include "cli/merge.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <deque>
#include <future>
#include <set>

#include "cli/commands.hpp"
#include "harness/hashes.hpp"
#include "harness/merge.hpp"
#include "harness/product.hpp"
#include "reports/files.hpp"
#include "reports/folder_lock.hpp"
#include "reports/terminal.hpp"
#include "reports/text.hpp"

namespace mxconform {
namespace {

namespace fs = std::filesystem;

bool holds(const fs::path& folder, const char* file) {
  std::error_code unreadable;
  return fs::exists(folder / file, unreadable);
}

// The folder itself; or those in it, which are shards, or the targets of one shard.
std::vector<fs::path> journalled_in(const fs::path& folder) {
  if (holds(folder, kJournalFile)) return {folder};
  std::vector<fs::path> found;
  std::error_code no_folder;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, no_folder)) {
    if (holds(entry.path(), kJournalFile)) found.push_back(entry.path());
  }
  std::ranges::sort(found);
  return found;
}

void read_journals(std::vector<SavedShard>& shards) {
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t i = next++; i < shards.size(); i = next++) {
      // In this order: a result is written after the journal's last slice.
      shards[i].has_result = holds(shards[i].folder, kResultFile);
      shards[i].journal = read_journal(shards[i].folder / kJournalFile);
    }
  };
  std::vector<std::future<void>> threads(available_cores());
  for (std::future<void>& thread : threads) thread = std::async(std::launch::async, work);
  for (std::future<void>& thread : threads) thread.get();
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

FoundShards find_shards(const std::vector<std::string>& arguments) {
  FoundShards found;
  std::vector<SavedShard> shards;
  for (const std::string& argument : arguments) {
    const std::vector<fs::path> inside = journalled_in(argument);
    for (const fs::path& folder : inside) shards.push_back({folder});
    if (!inside.empty()) continue;
    if (fs::is_regular_file(result_file(argument))) {
      throw InputError(fmt::format(
          "{} is no shard: it has no {}. Name a shard's whole folder, or join whole results with "
          "--product NAME",
          argument, kJournalFile));
    }
    found.lacks.push_back(argument + " holds no shard");
  }
  read_journals(shards);

  const std::set<fs::path> named(arguments.begin(), arguments.end());
  for (SavedShard& shard : shards) {
    if (shard.journal.openings.empty()) {
      found.lacks.push_back(
          fmt::format("{} is cut short or damaged", (shard.folder / kJournalFile).string()));
      continue;
    }
    // One target's folders may be picked from a run of several.
    const std::vector<std::string>& targets = shard.journal.openings.back().folders;
    const bool is_alone = targets.empty() || named.contains(shard.folder);
    if (!is_alone) std::ranges::for_each(targets, [&](const auto& name) { found.expect(name); });
    const std::string folder = is_alone ? "" : shard.folder.filename();
    found.expect(folder);
    found.by_folder[folder].push_back(std::move(shard));
  }
  if (found.folders.empty()) throw InputError("nothing to merge: " + found.lacks.front());
  if (found.folders.size() > 1 && found.by_folder.contains("")) {
    throw InputError(fmt::format("{} is foreign: it is a run of one target, and others of several",
                                 found.by_folder[""].front().folder.string()));
  }
  return found;
}

ExitStatus write_merged(const Result& result, const fs::path& folder) {
  fmt::print("Report: {}\n", printable(write_result(folder, result).string()));
  return exit_status_of(result);
}

void hold_to_gate(GateOptions options, const std::string& folder, Result& result) {
  options.meta.insert(result.meta.begin(), result.meta.end());
  const std::string name = folder.empty() ? folder_names(std::array{result.argument})[0] : folder;
  Gatekeeper(options, result.selection, name).judge(result);
}

ExitStatus merge_run(const MergeCommand& command) {
  FoundShards found = find_shards(command.folders);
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
    print_merged(*entry.result);
    hold_to_gate(command.gate, entry.folder, *entry.result);
    status = worse(status, write_merged(*entry.result, command.out / entry.folder));
  }
  if (has_index)
    fmt::print("\nAll targets: {}\n", printable(write_index(command.out, entries).string()));
  return status;
}

ExitStatus merge_product(const MergeCommand& command) {
  if (command.product->empty()) throw InputError("--product is empty");
  std::vector<Part> parts;
  std::map<std::string, fs::path> by_hash;
  for (const std::string& folder : command.folders) {
    for (const fs::path& path : results_in(folder)) {
      if (parts.size() == kMostParts)
        throw InputError(fmt::format("a product has at most {} parts", kMostParts));
      const Part& part =
          parts.emplace_back(Part{read_result(path), sha256_of_file(result_file(path))});
      if (const std::string reason = why_no_part(part.result); !reason.empty())
        throw InputError(fmt::format("{} cannot be a part: {}", path.string(), reason));
      if (const auto [same, is_new] = by_hash.emplace(part.result_sha256, path); !is_new) {
        throw InputError(fmt::format("a part is repeated: it is in {} and in {}",
                                     same->second.string(), path.string()));
      }
    }
  }
  const Result product =
      join_product({*command.product, command.version, command.gate.required, command.gate.meta},
                   std::move(parts));
  print_product(product);
  print_gate(product);
  return write_merged(product, command.out);
}

}  // namespace

bool overwrites_input(const std::vector<std::string>& folders, const fs::path& out) {
  // What `merge` retires or writes: the folder, and those of its targets.
  std::vector<fs::path> written = indexed_folders(out);
  written.push_back(out);
  const auto is_written = [&](const fs::path& folder) {
    return std::ranges::any_of(written, [&](const fs::path& candidate) {
      std::error_code absent;
      return fs::equivalent(candidate, folder, absent);
    });
  };
  return holds(out, kJournalFile) || std::ranges::any_of(folders, [&](const std::string& folder) {
           return is_written(fs::absolute(result_file(folder)).parent_path()) && fs::exists(folder);
         });
}

ExitStatus merge_command(const MergeCommand& command) {
  if (overwrites_input(command.folders, command.out)) {
    throw InputError(
        fmt::format("--out {} holds a journal, or what is to be merged; give another folder",
                    command.out.string()));
  }
  const FolderLock lock(command.out);
  retire_results(command.out);
  return command.product ? merge_product(command) : merge_run(command);
}

}  // namespace mxconform
