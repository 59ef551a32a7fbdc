#include "cli/gate.hpp"

#include <fmt/core.h>

#include "reports/files.hpp"
#include "reports/terminal.hpp"
#include "results/gate.hpp"

namespace mxconform {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostBaselineMebibytes = 64;

}  // namespace

Baseline read_baseline(const fs::path& file) {
  const std::string text = read_file(file, kMostBaselineMebibytes);
  return at_place(file.string() + ":", [&] { return from_toml_text(text); });
}

void check_baseline_folder(const GateOptions& options) {
  if (options.baseline && !fs::is_directory(*options.baseline))
    throw InputError("with several targets, --baseline names a folder that holds a file for each");
}

Gatekeeper::Gatekeeper(const GateOptions& options, const Selection& selection,
                       const std::string& name)
    : options_(options) {
  if (!options.baseline) return;
  std::error_code unreadable;
  const fs::path& path = *options.baseline;
  file_ = fs::is_directory(path, unreadable) ? path / (name + ".toml") : path;
  // An update must not replace a link.
  if (fs::is_symlink(file_, unreadable)) file_ = fs::weakly_canonical(file_);
  if (fs::exists(file_, unreadable)) {
    // An empty file, as mktemp makes, is one to fill.
    if (!options.update_baseline || !fs::is_empty(file_)) baseline_ = read_baseline(file_);
  } else if (!options.update_baseline) {
    throw InputError("--baseline {}: no such file; --update-baseline makes it", file_.string());
  } else if (!file_.has_filename() || !fs::is_directory(fs::absolute(file_).parent_path())) {
    throw InputError("--baseline {}: no such folder", file_.string());
  }
  check_comparable(baseline_, selection);
}

void Gatekeeper::update(const Result& result) {
  const Baseline next = updated(baseline_, result);
  for (const Objection& change : changes(baseline_, next, result))
    print_line("Accepted: " + change.operation + "  " + change.message);
  if (next == baseline_) return;
  const std::string text = to_toml_text(next);
  if (text.size() > kMostBaselineMebibytes << 20) {
    throw InputError(
        "{} would be larger than {} MiB; give each part of the target a "
        "baseline of its own, with --only",
        file_.string(), kMostBaselineMebibytes);
  }
  write_file(file_, text);
  baseline_ = next;
  print_line("Baseline written: " + file_.string());
}

void Gatekeeper::judge(Result& result) {
  // A key that the journal holds keeps the values under which its slices ran.
  result.meta.insert(options_.meta.begin(), options_.meta.end());
  result.gate = {.required = options_.required};
  if (options_.update_baseline) update(result);
  if (const std::size_t count = options_.baseline ? hold_to_baseline(baseline_, result) : 0)
    fmt::print("Cases that are newer than the baseline: {}. --update-baseline records them.\n",
               count);
  for (const Objection& unmet : unmet_requirements(result)) result.gate.objections.push_back(unmet);
  print_gate(result);
}

}  // namespace mxconform
