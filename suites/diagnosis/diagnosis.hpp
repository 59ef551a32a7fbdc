// Why a case failed: a cause that explains every input, or else what the wrong ones have in common.
#pragma once

#include "suites/core/suite.hpp"

namespace mxconform {

// Writes a diagnosis for each finding that its judge left without one, where there is one to give.
void diagnose(const Suite& suite, const Operation& operation, const Case& finished, Tally& tally);

// Records the rule as a choice, and as the diagnosis of a wrong scale. The tally's map was made
// from the ascending amaxes `tried`; if that is empty, from every amax.
void identify_scale_rule(const Operation& operation, std::span<const Bits> tried, Tally& tally);

}  // namespace mxconform
