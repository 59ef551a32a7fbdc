// Why a case failed: a cause that explains every input, or else what the wrong ones have in common.
#pragma once

#include "suites/core/suite.hpp"

namespace mxconform {

// Writes a diagnosis for each finding that its judge left without one, where there is one to give.
void diagnose(const Suite& suite, const Operation& operation, const Case& finished, Tally& tally);

}  // namespace mxconform
