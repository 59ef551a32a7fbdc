#include "harness/journal/journal.hpp"

#include <fmt/core.h>

#include <cstdio>
#include <system_error>
#include <utility>

#include "harness/journal/agreement.hpp"
#include "oracle/notation.hpp"
#include "results/shards.hpp"

namespace mxconform {
namespace {

namespace fs = std::filesystem;

// A journal of less work is kept only until the next one is set aside.
constexpr double kSecondsWorthKeeping = 60;

bool is_present(const fs::path& path) {
  std::error_code unreadable;
  return fs::exists(fs::symlink_status(path, unreadable));
}

bool is_worth_keeping(const fs::path& path) {
  try {
    return read_journal(path).seconds() >= kSecondsWorthKeeping;
  } catch (const InputError&) {
    return true;  // another version may read it
  }
}

InputError refusal(std::string_view reason,
                   std::string_view remedy = "give the earlier run's arguments") {
  return InputError("cannot resume {}; {}, or start again without --resume", reason, remedy);
}

void refuse_changed_code(const fs::path& journal, const std::string& change) {
  if (!change.empty())
    throw refusal(fmt::format("{}: {}", journal.string(), change), "put the earlier code back");
}

}  // namespace

Journal::Journal(JournalOptions options)
    : options_(std::move(options)), path_(options_.folder / kJournalFile) {}

JournalContents Journal::resumed(const Opening& opening) const {
  JournalContents contents;
  try {
    contents = read_journal(path_);
  } catch (const InputError& error) {
    throw refusal(error.what());
  }
  for (const Opening& earlier : contents.openings) {
    std::string reason = disagreement(earlier, opening);
    const Shard shard = earlier.run.selection.shard;
    if (reason.empty() && shard != opening.run.selection.shard)
      reason = fmt::format("it is that of shard {}", shard_text(shard));
    if (!reason.empty()) throw refusal(fmt::format("{}: {}", path_.string(), reason));
  }
  return contents;
}

std::string Journal::set_aside() const {
  fs::path aside = path_.string() + ".old";
  if (is_worth_keeping(path_)) {
    int number = 0;
    do {
      aside = fmt::format("{}.{}", path_.string(), ++number);
    } while (is_present(aside));
  }
  if (std::rename(path_.c_str(), aside.c_str()) != 0) throw unwritable_journal(path_);
  return fmt::format("The journal of an earlier run is set aside as {}.{}", aside.string(),
                     options_.resume ? " It is cut short or damaged, so this run starts again."
                                     : " To go on with that run, move it back and give --resume.");
}

Journal::Earlier Journal::begin(Opening opening) {
  opening.folders = options_.folders;
  opening.run.meta = options_.meta;
  is_wanted_ = options_.resume || opening.run.selection.is_shard();
  const bool is_there = is_present(path_);
  JournalContents contents = options_.resume && is_there ? resumed(opening) : JournalContents();
  earlier_code_ = contents.code();
  code_ = opening.code;
  check_code(code_);
  for (const Opening& before : contents.openings)
    refuse_changed_code(path_, other_code_at_start(before, opening));
  Earlier earlier{.seconds = contents.seconds()};
  earlier.slices = std::move(contents.slices);
  openings_ = std::move(contents.openings);

  if (!openings_.empty()) {
    earlier.notice = fmt::format("Resumed: {} slices, {:.0f} s of work, come from {}.{}",
                                 grouped(earlier.slices.size()), earlier.seconds, path_.string(),
                                 contents.lost_bytes == 0
                                     ? ""
                                     : fmt::format(" Its last {} bytes were torn or damaged.",
                                                   grouped(contents.lost_bytes)));
    writer_.emplace(path_, contents.end);
    // `merge` learns from the last opening which targets the run has now.
    if (opening.folders == openings_.back().folders) {
      unwritten_ = std::move(opening);
    } else {
      writer_->append(openings_.emplace_back(std::move(opening)));
    }
    return earlier;
  }
  if (options_.resume) earlier.notice = fmt::format("There is no {} to resume.", path_.string());
  if (is_there) earlier.notice = set_aside();
  writer_.emplace(path_, JournalEnd()).append(openings_.emplace_back(std::move(opening)));
  return earlier;
}

void Journal::check_code(const Code& code) const {
  refuse_changed_code(path_, changed_code(earlier_code_, code));
}

void Journal::append(FinishedSlice& finished) {
  check_code(finished.code.files);
  const std::lock_guard lock(mutex_);
  std::erase_if(finished.code.files,
                [&](const CodeFile& file) { return !code_.insert(file).second; });
  is_wanted_ |= finished.was_interrupted;
  if (unwritten_) {
    writer_->append(*unwritten_);
    openings_.push_back(*std::exchange(unwritten_, std::nullopt));
  }
  writer_->append(finished);
}

void Journal::end(Result& run) {
  // A network file system may report a full disk only now.
  if (is_wanted_) writer_->sync();
  join_attempts(openings_, run);
}

void Journal::release() const {
  std::error_code ignored;
  if (has_begun() && !is_wanted_) fs::remove(path_, ignored);
}

}  // namespace mxconform
