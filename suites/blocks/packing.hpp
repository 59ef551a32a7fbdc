// The cases of pack and unpack.
#pragma once

#include <vector>

#include "suites/blocks/call.hpp"

namespace mxconform {

void judge_packing(const Operation& operation, Judging& judging);

std::vector<Case> pack_cases(const Declaration& declaration, std::uint64_t seed);

}  // namespace mxconform
