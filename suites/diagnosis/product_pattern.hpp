// What wrong dot products have in common; see suites/diagnosis/pattern.hpp.
#pragma once

#include <string>

#include "oracle/dot.hpp"
#include "suites/core/tally.hpp"
#include "suites/products/screen.hpp"

namespace mxconform {

Pattern product_pattern(const Operation& operation, const DotRow& row, const Estimate& estimate,
                        Bits result);

// "has a NaN scale, is finite where NaN is due, and has K = 32"
std::string product_pattern_text(const Pattern& pattern);

}  // namespace mxconform
