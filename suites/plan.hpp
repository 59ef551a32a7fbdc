// The cases of an operation.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "suites/case.hpp"

namespace mxconform {

// Of every tier, lowest first. Throws InputError if the declaration is impossible.
std::vector<Case> plan_cases(const Declaration& declaration, std::uint64_t seed);

// The case `input`, which tries what --input names. Throws InputError if that does not fit.
Case plan_input_case(const Declaration& declaration, std::uint64_t seed, std::string_view input);

// The signature that the C++ header gives to a callable for one value or one block of the
// operation. Empty if the operation needs the whole call.
std::string fitting_signature(const Operation& operation);

// Settles what only the merged tally shows, and the level of each finding.
void conclude(const Operation& operation, const Case& finished, Tally& tally);

}  // namespace mxconform
