// Names the rule behind a map of scale against amax.
#pragma once

#include <span>

#include "spec/operation.hpp"
#include "suites/core/tally.hpp"

namespace mxconform {

// Records the rule as a choice, and as the diagnosis of a wrong scale. The tally's map was made
// from the ascending amaxes `tried`; if that is empty, from every amax.
void identify_scale_rule(const Operation& operation, std::span<const Bits> tried, Tally& tally);

}  // namespace mxconform
