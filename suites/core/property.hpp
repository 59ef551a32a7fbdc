// Properties over random inputs, shrunk when they fail.
#pragma once

#include <functional>
#include <span>
#include <string>

#include "suites/core/case.hpp"

namespace mxconform {

// Builds a batch from `words`, calls the target and judges, all through `trial`. Fewer and smaller
// words must make a simpler batch, since that is how a failure shrinks. There is at least one.
using Property = std::function<void(std::span<const std::uint64_t> words, Trial& trial)>;

// The example of a failure is the first failing batch, shrunk. Shrinking must end even on a slow
// target that fails erratically.
Case property_case(std::string name, std::uint64_t seed, int trials, Property property,
                   int most_shrink_calls = 2000);

}  // namespace mxconform
