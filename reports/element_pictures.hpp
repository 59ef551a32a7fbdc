// Pictures of a fault in an element operation.
#pragma once

#include <string_view>

#include "reports/view.hpp"
#include "suites/diagnosis/behaviour.hpp"

namespace mxconform {

// Of the inputs that break `requirement`.
std::vector<View> element_pictures(const Behaviour& behaviour, std::string_view requirement);

}  // namespace mxconform
