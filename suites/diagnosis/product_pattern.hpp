// What wrong dot products have in common; see suites/diagnosis/pattern.hpp.
#pragma once

#include <span>
#include <string>

#include "oracle/dot.hpp"
#include "suites/core/tally.hpp"
#include "suites/products/screen.hpp"

namespace mxconform {

Pattern product_pattern(const Operation& operation, const DotRow& row, const Estimate& estimate,
                        Bits result);

// "Every wrong result has a NaN scale, should be NaN, and has K = 32."
std::string product_pattern_sentence(const Operation& operation, const Pattern& pattern);

// `wrong` numbers the results that are not permitted. Empty if there is nothing to add.
std::string diagnose_products(const Operation& operation, const ProductBatch& batch,
                              Results results, std::span<const std::size_t> wrong);

}  // namespace mxconform
