// Where two results differ, legal differences included.
#pragma once

#include <string>
#include <vector>

#include "results/record.hpp"

namespace mxconform {

struct Differences {
  std::vector<std::string> found;  // a heading for each case, and indented lines under it
  std::vector<std::string> not_compared;
  std::size_t cases_compared = 0;
  std::size_t cases_with_outputs = 0;  // the others are compared by their findings and choices
};

Differences differences_between(const Result& first, const Result& second);

}  // namespace mxconform
