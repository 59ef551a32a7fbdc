// The cases of pack and unpack.
#pragma once

#include <vector>

#include "suites/case.hpp"

namespace mxconform {

std::vector<Case> pack_cases(const Declaration& declaration, std::uint64_t seed);

}  // namespace mxconform
