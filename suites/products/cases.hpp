// The cases of dot and gemm.
#pragma once

#include <string_view>
#include <vector>

#include "suites/core/case.hpp"

namespace mxconform {

std::vector<Case> product_cases(const Declaration& declaration, std::uint64_t seed);
Case product_input_case(const Declaration& declaration, std::uint64_t seed, std::string_view input);

}  // namespace mxconform
