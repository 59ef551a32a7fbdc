#include <fmt/format.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "oracle/notation.hpp"
#include "reports/diff.hpp"
#include "reports/files.hpp"
#include "reports/folder_lock.hpp"
#include "reports/terminal.hpp"
#include "reports/text.hpp"
#include "results/hashes.hpp"
#include "results/verify.hpp"

namespace mxconform {
namespace {

namespace fs = std::filesystem;

void check_pages(const fs::path& folder, const Result& result, std::vector<Objection>& objections) {
  for (const Page& page : kPages) {
    if (!fs::exists(folder / page.file)) {
      print_line(fmt::format("There is no {} to check.", page.file));
    } else if (read_file(folder / page.file) != page.render(result)) {
      objections.push_back(
          {Verdict::kFail, "", fmt::format("{} does not follow from {}", page.file, kResultFile)});
    }
  }
}

ExitStatus verify_one(const fs::path& path) {
  const Result result = read_result(path);
  print_line(title_text(result));
  Verification verification = verify(result);
  std::vector<Objection>& objections = verification.objections;
  // The pictures are drawn from the stored outputs, so the pages can be checked only after them.
  if (objections.empty() && result_file(path).filename() == kResultFile)
    check_pages(result_file(path).parent_path(), result, objections);
  print_objections(objections);

  print_line(fmt::format("Judged again from stored outputs: {} of {} cases, {} checks.",
                         verification.cases_judged, result.cases.size(),
                         grouped(verification.checks_judged)));
  std::vector<std::string> trusted;
  for (const auto& [name, count] : verification.on_trust)
    trusted.push_back(count == 1 ? name : fmt::format("{} ({} operations)", name, count));
  if (!trusted.empty())
    print_line(fmt::format("Not judged again, so taken on trust: {}.", fmt::join(trusted, ", ")));
  if (result.gate.has_baseline) print_line("Its baseline is not stored, and was not checked.");
  print_line("This cannot prove which hardware or software gave the outputs.");
  if (!objections.empty()) {
    return std::ranges::count(objections, Verdict::kFail, &Objection::verdict) > 0
               ? ExitStatus::kFailed
               : ExitStatus::kIncomplete;
  }
  print_formats(result);
  print_line(fmt::format("Verified as a true record of: {}.", case_counts_text(result)));
  print_line(
      fmt::format("SHA-256 of {}, to sign: {}", kResultFile, sha256_of_file(result_file(path))));
  return ExitStatus::kPassed;
}

}  // namespace

ExitStatus report_command(const std::vector<std::string>& folders, const fs::path& out) {
  std::vector<IndexEntry> entries;
  std::vector<std::string> arguments;
  for (const std::string& folder : folders) {
    for (IndexEntry& entry : targets_in(folder)) {
      if (entry.problem.empty())
        entry.argument = entry.result.emplace(read_result(entry.folder)).argument;
      arguments.push_back(entry.argument);
      entries.push_back(std::move(entry));
    }
  }
  const FolderLock lock(out, FolderLock::Hold::kBrief);
  if (entries.size() == 1 && entries[0].result) {
    print_line("Report: " + write_result(out, *entries[0].result).string());
    return ExitStatus::kPassed;
  }
  const std::vector<std::string> names = folder_names(arguments);
  prepare_for_index(out);
  for (std::size_t i = 0; i < entries.size(); ++i) {
    entries[i].folder = names[i];
    if (entries[i].result) prepare_for_result(out / names[i]);
  }
  retire_results(out);
  for (const IndexEntry& entry : entries) {
    if (entry.result) write_result(out / entry.folder, *entry.result);
  }
  print_line("All targets: " + write_index(out, entries).string());
  return ExitStatus::kPassed;
}

ExitStatus diff_command(const fs::path& first, const fs::path& second) {
  const Differences all = differences_between(read_result(first), read_result(second));
  for (const std::string& text : all.found) print_line(text);
  for (const std::string& text : all.not_compared) print_line("Not compared: " + text);
  print_line(fmt::format(
      "{} of {} cases differ. {} were compared by their outputs, the rest by findings and choices.",
      all.found.size(), all.cases_compared, all.cases_with_outputs));
  if (!all.found.empty()) return ExitStatus::kFailed;
  return all.not_compared.empty() && all.cases_compared > 0 ? ExitStatus::kPassed
                                                            : ExitStatus::kIncomplete;
}

ExitStatus verify_command(const fs::path& folder) {
  std::optional<ExitStatus> status;
  for (const IndexEntry& entry : targets_in(folder)) {
    if (!entry.problem.empty()) {
      print_line(fmt::format("\n{} has no result: {}", entry.argument, entry.problem));
      continue;
    }
    if (entry.folder != folder) print_line("\n" + entry.folder);
    status = worse(status.value_or(ExitStatus::kPassed), verify_one(entry.folder));
  }
  return status.value_or(ExitStatus::kIncomplete);
}

}  // namespace mxconform
