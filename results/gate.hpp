// The policy of --baseline and --require.
#pragma once

#include <string>
#include <vector>

#include "results/baseline.hpp"

namespace mxconform {

// Throws InputError if a run of this selection cannot be compared with the baseline.
void check_comparable(const Baseline& baseline, const Selection& selection);

// The baseline that accepts `result`. What the run left out, or lost to an error, stays as it was.
Baseline updated(const Baseline& baseline, const Result& result);

// What `result` changes as it updates `before` to `after`. New operations, tiers and cases are no
// regression.
std::vector<Objection> changes(const Baseline& before, const Baseline& after, const Result& result);

// Marks the known faults, and objects to every change. Returns how many cases have other inputs
// than the baseline has seen.
std::size_t hold_to_baseline(const Baseline& baseline, Result& result);

// Throws InputError unless `typed` is the title of an MX format.
void check_format_title(const std::string& typed);
std::vector<Objection> unmet_requirements(const Result& result);

}  // namespace mxconform
