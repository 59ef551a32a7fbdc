// Rows of dot products in the form that the oracle takes.
#pragma once

#include "suites/core/rows.hpp"
#include "suites/products/batch.hpp"

namespace mxconform {

// The rows from `first` on that share its tensor scales, paired row by row.
ProductBatch products_in(const Operation& operation, const Rows& rows, std::size_t first);

}  // namespace mxconform
