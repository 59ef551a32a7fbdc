// An operation's suite, and its cases.
#pragma once

#include <string_view>
#include <vector>

#include "suites/core/suite.hpp"

namespace mxconform {

const Suite& suite_of(const Operation& operation);

// Empty if no map says what the operation does.
inline std::optional<MapAxes> map_axes(const Operation& operation) {
  const auto axes = suite_of(operation).map_axes;
  return axes != nullptr ? axes(operation) : std::nullopt;
}

// Of every tier, lowest first. Throws InputError if the declaration is impossible.
std::vector<Case> plan_cases(const Declaration& declaration, std::uint64_t seed);

// The case `input`, which tries what --input names. Throws InputError if that does not fit.
Case plan_input_case(const Declaration& declaration, std::uint64_t seed, std::string_view input);

// Settles what only the merged tally shows, and the level of each finding.
void conclude(const Operation& operation, const Case& finished, Tally& tally);

}  // namespace mxconform
