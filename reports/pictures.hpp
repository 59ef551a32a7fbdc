// Pictures of what a target did, drawn from the outputs that its result keeps.
#pragma once

#include "reports/faults.hpp"
#include "reports/view.hpp"
#include "results/stored_plan.hpp"
#include "suites/diagnosis/behaviour.hpp"

namespace mxconform {

// Each is empty where nothing that was kept would show anything.
std::vector<View> pictures_of(const OperationResult& result, const Fault& fault, StoredPlan& plan);
std::vector<View> pictures_of(const OperationResult& result);
// Of the inputs that break the finding's clause.
std::vector<View> element_pictures(const Behaviour& behaviour, const Finding& finding);

}  // namespace mxconform
