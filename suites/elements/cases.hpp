// The cases of encode, decode and scaled-encode.
#pragma once

#include <string_view>
#include <vector>

#include "suites/core/case.hpp"

namespace mxconform {

std::vector<Case> element_cases(const Declaration& declaration, std::uint64_t seed);

// `input` is VALUE, or VALUE,SCALE for a scaled-encode.
Case element_input_case(const Declaration& declaration, std::uint64_t seed, std::string_view input);

}  // namespace mxconform
