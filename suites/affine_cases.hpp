// The cases of affine.
#pragma once

#include <string_view>
#include <vector>

#include "suites/case.hpp"

namespace mxconform {

std::vector<Case> affine_cases(const Declaration& declaration, std::uint64_t seed);

// `input` is VALUE,SCALE, then OFFSET if there is one.
Case affine_input_case(const Declaration& declaration, std::uint64_t seed, std::string_view input);

}  // namespace mxconform
