// From findings to the verdict of a case, a format and a run.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "results/record.hpp"

namespace mxconform {

enum class ExitStatus { kPassed = 0, kFailed = 1, kBadInput = 2, kIncomplete = 3 };

// A failure outranks bad input, which outranks incompleteness.
ExitStatus worse(ExitStatus first, ExitStatus second);

// It ran, and the oracle could narrow none of its results.
bool judged_nothing(const CaseResult& result);

Verdict verdict_of(const CaseResult& result, bool strict);
// Known faults do not count; the gate's objections do.
ExitStatus exit_status_of(const Result& result);

// By the title of each MX format.
std::map<std::string, FormatVerdict> judge_formats(const Result& result);

// The operations that the format needs and the target does not offer.
std::vector<std::string> missing_operations(const Description& target, const BlockFormat& format);

}  // namespace mxconform
