// The cases of affine.
#pragma once

#include <string_view>
#include <vector>

#include "suites/core/case.hpp"
#include "suites/core/choice_log.hpp"

namespace mxconform {

struct AffineInput {
  Bits value;
  Bits scale;   // float32
  Bits offset;  // float32; unused without one
};

Permitted permitted_affine(const Operation& operation, const AffineInput& input);
void judge_affine(const Operation& operation, const AffineInput& input, Bits code, const Site& site,
                  ChoiceLog& choices, Tally& tally);

std::vector<Case> affine_cases(const Declaration& declaration, std::uint64_t seed);

// `input` is VALUE,SCALE, then OFFSET if there is one.
Case affine_input_case(const Declaration& declaration, std::uint64_t seed, std::string_view input);

}  // namespace mxconform
