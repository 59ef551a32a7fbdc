// One verdict from several kinds of evidence: results of `run` and `check`, joined as parts.
#pragma once

#include <fmt/format.h>

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "results/record.hpp"

namespace mxconform {

inline constexpr std::size_t kMostParts = 1000;
// The engine that `check` gives its operation, and the label that follows from it.
inline constexpr const char* kRecordedEngine = "recorded";
inline constexpr std::string_view kRecordedFile = "recorded file";

struct CombinedOptions {
  std::string name;
  std::string version;
  std::vector<std::string> required;
  std::map<std::string, std::string> meta;
};

// Null if the run does not offer the case's operation.
const OfferedOperation* offer_behind(const Result& run, const CaseResult& finished);

// Empty if the result may be a part.
std::string why_no_part(const Result& result);

// Each of `parts` still has its cases.
Result combine(const CombinedOptions& options, std::vector<Part> parts);
// The reverse.
std::vector<Part> parts_of(const Result& combined);

// What gave an operation's outputs in that run: "silicon", "software", "simulation", kRecordedFile,
// or "device" where a device's adapter does not say whether an instruction or code did.
std::string_view label_of(const Result& run, const OfferedOperation& offered);
std::string_view label_of(const Result& combined, const CaseResult& finished);

// Under each key, the different values in order, with semicolons between.
template <class Runs, class ValuesOf>
std::map<std::string, std::string> joint_values(const Runs& runs, ValuesOf values_of) {
  std::map<std::string, std::set<std::string>> seen;
  for (const auto& run : runs) {
    for (const auto& [key, value] : values_of(run)) seen[key].insert(value);
  }
  std::map<std::string, std::string> joined;
  for (const auto& [key, values] : seen) joined[key] = fmt::to_string(fmt::join(values, "; "));
  return joined;
}

}  // namespace mxconform
