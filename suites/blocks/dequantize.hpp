// The cases of dequantize.
#pragma once

#include <string_view>
#include <vector>

#include "suites/blocks/call.hpp"

namespace mxconform {

BlockJudge dequantize_judge(const Operation& operation);

std::vector<Case> dequantize_cases(const Declaration& declaration, std::uint64_t seed);

// `input` is SCALE,CODE,..., then the tensor scale if there is one. Missing codes are zero.
Case dequantize_input_case(const Declaration& declaration, std::uint64_t seed,
                           std::string_view input);

}  // namespace mxconform
