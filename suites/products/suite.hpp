// The parts of the suite of dot and gemm.
#pragma once

#include "suites/core/suite.hpp"

namespace mxconform {

std::vector<Case> product_cases(const Declaration& declaration, std::uint64_t seed);
Case product_input_case(const Declaration& declaration, std::uint64_t seed, std::string_view input);
Rows product_rows(const Operation& operation);
RowJudge product_row_judge(const Operation& operation, Tally& tally);
Answerer product_answerer(const Operation& operation);

}  // namespace mxconform
