// The cases of quantize.
#pragma once

#include <string_view>
#include <vector>

#include "suites/core/case.hpp"

namespace mxconform {

std::vector<Case> quantize_cases(const Declaration& declaration, std::uint64_t seed);

// `input` is the block's first values, then the tensor scale if there is one. The rest are zero.
Case quantize_input_case(const Declaration& declaration, std::uint64_t seed,
                         std::string_view input);

}  // namespace mxconform
