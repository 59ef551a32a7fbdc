// Pictures of a fault in an element operation.
#pragma once

#include <string_view>

#include "reports/view.hpp"
#include "suites/diagnosis/behaviour.hpp"

namespace mxconform {

// Of the inputs that break the finding's clause.
std::vector<View> element_pictures(const Behaviour& behaviour, const Finding& finding);

}  // namespace mxconform
