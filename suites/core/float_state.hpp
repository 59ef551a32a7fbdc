// Whether a target's results depend on the floating-point state of the thread that calls it.
#pragma once

#include "suites/core/case.hpp"

namespace mxconform {

// Repeats each call of `base` under flush-to-zero and under each directed rounding mode, and
// records as a choice which of the two changes a result.
Case float_state_case(Case base);

}  // namespace mxconform
