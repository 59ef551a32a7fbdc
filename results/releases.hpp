// How the releases differ, for comparing what an earlier one saved with a run of this one.
#pragma once

#include <string_view>

#include "spec/operation.hpp"

namespace mxconform {

// Equal for two versions whose cases of one name give the operation the same inputs.
std::string_view edition_of_inputs(std::string_view suite_version, const Operation& operation);

// True of a case that came after 0.1.0, and so is younger than some baselines.
bool is_later_case(std::string_view name);
// The last version that added a topic.
inline constexpr std::string_view kVersionOfTopics = "0.3.0";
// True of the topic of a choice that came after 0.2.0.
bool is_later_topic(std::string_view topic);

// False of the versions before 0.3.0, which judged products more loosely: they held an undeclared
// accumulator to no default, and counted a result that they could not narrow as a check.
bool judges_as_today(std::string_view suite_version);

}  // namespace mxconform
