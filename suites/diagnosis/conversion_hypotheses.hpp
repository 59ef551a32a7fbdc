// The conversions that a faulty target may be doing in place of the one that it declares.
#pragma once

#include <string>

#include "suites/diagnosis/behaviour.hpp"

namespace mxconform {

// The first hypothesis that permits every result, such as "rounding to f16 first"; or empty.
std::string matching_hypothesis(const Behaviour& behaviour);

}  // namespace mxconform
