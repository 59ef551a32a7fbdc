// Locates a fault in a dot product or GEMM: which results, and which block along K.
#pragma once

#include <span>
#include <string>

#include "suites/products/batch.hpp"

namespace mxconform {

// `wrong` numbers the results that are not permitted. Empty if there is nothing to add.
std::string diagnose_products(const Operation& operation, const ProductBatch& batch,
                              Results results, std::span<const std::size_t> wrong);

}  // namespace mxconform
