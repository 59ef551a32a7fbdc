// Whether stochastic rounding goes each way as often as it should.
#pragma once

#include "suites/case.hpp"

namespace mxconform {

// How far a frequency over `trials` may stray, bias aside. A correct target fails one such test
// with a chance of at most 1e-9 / 2^20, so a run of up to a million tests fails with at most 1e-9.
double frequency_tolerance(std::uint64_t trials);

Case frequency_case(const Declaration& declaration, std::uint64_t seed, Bits scale, Tier tier);

}  // namespace mxconform
