// Whether stochastic rounding goes each way as often as it should.
#pragma once

#include "oracle/convert.hpp"
#include "suites/core/case.hpp"

namespace mxconform {

// How far a frequency over `trials` may stray, bias aside. A correct target fails one such test
// with a chance of at most 1e-9 / 2^20, so a run of up to a million tests fails with at most 1e-9.
double frequency_tolerance(std::uint64_t trials);

// The counter of the inputs of a table whose frequency of rounding each way was judged.
inline constexpr const char* kFrequenciesJudged = "frequencies judged";

// In `away` of its `trials`, `input` gave the neighbour that is farther from zero.
void judge_frequency(const Operation& operation, const Conversion& conversion, Bits input,
                     const Odds& odds, std::uint64_t away, std::uint64_t trials, const Site& site,
                     Tally& tally);

Case frequency_case(const Plan& plan, Bits scale, Tier tier);

// Inputs a single bit away from an element, where a lost bit of the value or of the random word
// shows. Empty if the source or the declared random bits are too few to have such inputs.
std::optional<Case> small_odds_case(const Plan& plan, Bits scale);

}  // namespace mxconform
