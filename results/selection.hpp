// Which cases of which operations a run is to try.
#pragma once

#include <string>
#include <vector>

#include "results/record.hpp"

namespace mxconform {

struct PlannedCase {
  std::size_t operation_number;  // in the description
  std::size_t case_number;       // in plan_cases
  Declaration declaration;
  Case plan;
  std::vector<IndexRange> slices;

  const Operation& operation() const { return declaration.operation; }
};

// Whether --only admits the operation.
bool selects(const Selection& selection, const std::string& operation);

// The operations that --only names in full. Throws InputError if one is misspelt.
std::vector<std::string> named_in_full(const Selection& selection);

// Lowest tier first, then in the adapter's order. Throws InputError if a filter matches nothing,
// and Unavailable if the target offers nothing that was selected.
std::vector<PlannedCase> select_cases(const Description& target, const Selection& selection);

}  // namespace mxconform
