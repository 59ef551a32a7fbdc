// Whether a target's results depend on the floating-point state of the thread that calls it.
#pragma once

#include "suites/case.hpp"

namespace mxconform {

// Repeats each call of `base` under flush-to-zero and under each directed rounding mode.
Case float_state_case(Case base);

}  // namespace mxconform
