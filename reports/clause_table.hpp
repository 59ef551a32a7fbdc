// What a run showed of each clause, for each MX format.
#pragma once

#include "reports/faults.hpp"
#include "reports/view.hpp"

namespace mxconform {

std::vector<View> clause_table(const std::vector<OperationResult>& operations);

}  // namespace mxconform
