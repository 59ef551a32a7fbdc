// The parts of the suite of encode, decode and scaled-encode.
#pragma once

#include "suites/core/suite.hpp"

namespace mxconform {

std::vector<Case> element_cases(const Declaration& declaration, std::uint64_t seed);
// `input` is VALUE, or VALUE,SCALE for a scaled-encode.
Case element_input_case(const Declaration& declaration, std::uint64_t seed, std::string_view input);
RowJudge element_row_judge(const Operation& operation, Tally& tally);

// For a source of at most 32 bits; under every scale code, if the operation takes a scale.
Case sweep_case(const Declaration& declaration, std::uint64_t seed);

}  // namespace mxconform
