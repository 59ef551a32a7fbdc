// Pictures of what a target did, drawn from the outputs that its result keeps.
#pragma once

#include "reports/faults.hpp"
#include "reports/view.hpp"
#include "results/stored_plan.hpp"

namespace mxconform {

// Each is empty where nothing that was kept would show anything.
std::vector<View> pictures_of(const OperationResult& result, const Fault& fault, StoredPlan& plan);
std::vector<View> pictures_of(const OperationResult& result);

}  // namespace mxconform
