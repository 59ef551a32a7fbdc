// Every input of an element operation, in order.
#pragma once

#include "suites/core/case.hpp"

namespace mxconform {

// For a source of at most 32 bits; under every scale code, if the operation takes a scale.
Case sweep_case(const Declaration& declaration, std::uint64_t seed);

}  // namespace mxconform
