// Keeps what a target returned, so that the case's own judge can see it again with no target.
#pragma once

#include <functional>
#include <optional>

#include "suites/core/case.hpp"

namespace mxconform {

// The same case, which also leaves a tape of each slice in its tally.
Case taped(Case base);

// The case's tally, not yet concluded. `watch` sees each call with its outputs in place.
// Empty unless every slice has a tape; throws InputError if one was made with other inputs.
std::optional<Tally> play_back(
    const Case& plan, const std::vector<Tape>& tapes,
    const std::function<void(Batch&)>& watch = [](Batch&) {});

}  // namespace mxconform
