// A result as files for people and for CI. Each follows from the result alone, so that `verify` can
// make it again.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "results/record.hpp"

namespace mxconform {

std::string report_html(const Result& result);
std::string summary_markdown(const Result& result);
std::string junit_xml(const Result& result);

// One of several targets.
struct IndexEntry {
  std::string argument;
  std::string folder;  // of its result
  std::optional<Result> result;
  std::string problem;  // why there is none
};

std::string index_html(std::span<const IndexEntry> entries);

}  // namespace mxconform
