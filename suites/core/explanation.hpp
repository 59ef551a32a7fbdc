// The oracle's working, for people.
#pragma once

#include <string>
#include <vector>

#include "spec/operation.hpp"

namespace mxconform {

// `values` are decimal numbers or 0x bit patterns. Throws InputError if they do not fit.
std::string explain(const Operation& operation, const std::vector<std::string>& values);

}  // namespace mxconform
