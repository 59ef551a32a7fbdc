// A second opinion on products, which asks no judge and no oracle. So it can show a judge that
// permits too much.
#pragma once

#include <functional>
#include <string>

#include "suites/products/batch.hpp"

namespace mxconform {

using Multiplier = std::function<std::vector<std::uint32_t>(const ProductBatch&)>;

// Says where the results on full-scale or Gaussian rows are much further from float64 sums than
// the declared accumulator explains; empty if nowhere.
std::string far_from_plain_sums(const Operation& operation, const Multiplier& multiply);

}  // namespace mxconform
