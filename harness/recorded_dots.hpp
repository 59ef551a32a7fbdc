// Dot products that were recorded elsewhere, judged as a target's are.
#pragma once

#include <string>

#include "harness/record.hpp"
#include "harness/table.hpp"

namespace mxconform {

struct CheckOptions {
  std::string operation;
  std::string file;
  TableOptions table;
  // A table of the inputs that the file is to hold; none if empty.
  std::string expected;
  bool strict = false;
};

// Throws InputError if the operation has no table, or the file cannot be read.
Result check_recorded_dots(const CheckOptions& options);

}  // namespace mxconform
