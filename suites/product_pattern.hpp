// What wrong dot products have in common; see suites/pattern.hpp.
#pragma once

#include <string>

#include "oracle/dot.hpp"
#include "suites/product_screen.hpp"
#include "suites/tally.hpp"

namespace mxconform {

Pattern product_pattern(const Operation& operation, const DotRow& row, const Estimate& estimate,
                        Bits result);

// "has a NaN scale, is finite where NaN is due, and has K = 32"
std::string product_pattern_text(const Pattern& pattern);

}  // namespace mxconform
