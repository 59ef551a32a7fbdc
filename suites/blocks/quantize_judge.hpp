// Judges a block's scale and its elements apart: the elements must be right for the scale that the
// target chose, so that one wrong scale is one finding.
#pragma once

#include <functional>

#include "suites/blocks/call.hpp"

namespace mxconform {

// The judges that it makes share the oracle's steps.
std::function<BlockJudge()> quantize_judge_maker(const Operation& operation);

}  // namespace mxconform
