// The constants that a library publishes.
#pragma once

#include "oracle/limits.hpp"
#include "suites/core/case.hpp"

namespace mxconform {

// Empty if that float64 is permitted.
std::optional<Example> fault_in(const Limit& limit, Bits published);

Case limits_case(const Declaration& declaration);

}  // namespace mxconform
