// A run's journal, from its start to its end: what --resume may take from it, and when it goes.
#pragma once

#include <filesystem>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "harness/journal/journal_file.hpp"

namespace mxconform {

struct JournalOptions {
  std::filesystem::path folder;
  bool resume = false;
  std::vector<std::string> folders;  // see Opening
  std::map<std::string, std::string> meta;
};

// Each call throws Unavailable if the journal cannot be written.
class Journal {
 public:
  struct Earlier {
    std::vector<FinishedSlice> slices;
    double seconds = 0;
    std::string notice;  // for the user; may be empty
  };

  explicit Journal(JournalOptions options);

  // Throws InputError if it is to resume the journal of another run.
  Earlier begin(Opening opening);
  // Throws InputError if an earlier attempt ran another build of any of it. Thread-safe.
  void check_code(const Code& code) const;
  // Throws that too. Thread-safe.
  void append(FinishedSlice& finished);
  // Gives `run` the machines and --meta of all its attempts.
  void end(Result& run);

  bool has_begun() const { return writer_.has_value(); }
  // Once the results are written: removes it, unless --resume or `merge` may want it.
  void release() const;
  const std::filesystem::path& path() const { return path_; }

 private:
  JournalContents resumed(const Opening& opening) const;
  std::string set_aside() const;

  JournalOptions options_;
  std::filesystem::path path_;
  std::mutex mutex_;
  std::optional<JournalWriter> writer_;
  std::vector<Opening> openings_;
  // An attempt that finds nothing left to do leaves no trace.
  std::optional<Opening> unwritten_;
  Code earlier_code_;
  Code code_;  // of this attempt
  bool is_wanted_ = false;
};

}  // namespace mxconform
