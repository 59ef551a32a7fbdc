// The constants that a library publishes.
#pragma once

#include "suites/case.hpp"

namespace mxconform {

Case limits_case(const Declaration& declaration);

}  // namespace mxconform
