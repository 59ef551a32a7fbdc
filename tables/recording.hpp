// Judges a table of outputs that were recorded elsewhere.
#pragma once

#include <map>
#include <string>

#include "suites/core/case.hpp"
#include "tables/coverage.hpp"
#include "tables/row_source.hpp"

namespace mxconform {

struct RecordingOptions {
  std::string operation;
  std::string file;
  TableOptions table;
  // A table of the inputs that the file is to hold; none if empty.
  std::string expected;
  // Of the plan against which coverage is measured.
  Tier tier = Tier::kQuick;
  std::uint64_t seed = 1;
};

struct Recording {
  Operation operation;     // with the addend, if the table has one
  std::size_t length = 0;  // of the planned rows, where they may have any
  std::uint64_t rows = 0;
  Tally tally;                     // concluded
  std::map<Tier, Share> coverage;  // of the tiers that were measured
  std::uint64_t missing = 0;       // of the expected inputs
  std::string first_missing;       // "line 7"; empty if unknown
  std::map<std::string, std::string> facts;
};

// Throws InputError if the operation has no table, or a file cannot be read.
Recording judge_recording(const RecordingOptions& options);

}  // namespace mxconform
