// The journal as a file: a line that names its maker, then records. Each record's checksum covers
// all that came before it, so a torn, damaged or spliced file is read as far as it is true.
#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "harness/workers/loaded_code.hpp"
#include "results/record.hpp"

namespace mxconform {

inline constexpr const char* kJournalFile = "mxconform.journal";

// Written before its slices by each attempt at a run: the first, and each --resume.
struct Opening {
  Result run;  // with no cases
  std::string variant;
  Code code;                         // loaded with the adapter
  std::vector<std::string> folders;  // of all the targets, if the run has several
};

struct FinishedSlice {
  std::size_t operation = 0;    // in the description
  std::size_t case_number = 0;  // in plan_cases
  IndexRange slice;
  Tally tally;
  std::optional<SliceError> error;
  bool was_interrupted = false;  // see Mishap
  double seconds = 0;            // of the run so far, over all its attempts
  double timeout = 0;            // the --timeout under which the error arose
  NewCode code;                  // that no earlier slice of its attempt had loaded

  bool hung() const { return error && error->kind == Accident::kHang; }
  // Only running it again shows which code it would load now.
  bool loaded_code() const { return !code.files.empty() || code.is_partial; }
};

// Where the next record goes.
struct JournalEnd {
  std::uint64_t offset = 0;
  std::uint64_t checksum = 0;
};

struct JournalContents {
  std::vector<Opening> openings;  // none if the file was cut or damaged before the first ended
  std::vector<FinishedSlice> slices;
  JournalEnd end;
  std::uint64_t lost_bytes = 0;  // after `end`

  double seconds() const { return slices.empty() ? 0 : slices.back().seconds; }
  // Of all its attempts.
  Code code() const;
};

// Throws InputError if the file cannot be read, if another version wrote it, or if a record with a
// true checksum makes no sense.
JournalContents read_journal(const std::filesystem::path& path);

// For the reason in errno.
Unavailable unwritable_journal(const std::filesystem::path& path);

// Each call throws that if the file cannot be written. Not thread-safe.
class JournalWriter {
 public:
  // Cuts the file at `end`.
  JournalWriter(const std::filesystem::path& path, JournalEnd end);
  JournalWriter(const JournalWriter&) = delete;
  JournalWriter& operator=(const JournalWriter&) = delete;
  ~JournalWriter();

  void append(const Opening& opening);
  void append(const FinishedSlice& finished);
  // A kill loses nothing that was appended; a power cut loses what came after this.
  void sync();

 private:
  void append_record(const std::string& payload);

  std::filesystem::path path_;
  int descriptor_;
  JournalEnd end_;
  std::chrono::steady_clock::time_point synced_ = std::chrono::steady_clock::now();
};

}  // namespace mxconform
