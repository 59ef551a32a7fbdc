// The record of a table of outputs, in the form of a run's.
#pragma once

#include <string>

#include "results/record.hpp"
#include "tables/recording.hpp"

namespace mxconform {

inline constexpr const char* kRecordedCase = "recorded";

struct CheckOptions {
  RecordingOptions recording;
  std::string name;  // of what gave the outputs; empty for the file's
  std::string version = "(recorded)";
  bool strict = false;
  std::string formats_file;
};

// Throws InputError if the operation has no table, or a file cannot be read.
Result check_recording(const CheckOptions& options);

}  // namespace mxconform
