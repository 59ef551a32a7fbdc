// Operands as a model has them: bell-shaped activations and weights, quantized block by block.
#pragma once

#include "suites/core/random.hpp"
#include "suites/products/batch.hpp"

namespace mxconform {

enum class Layer {
  kGaussian,  // any tensor scale is a power of two, so that scaling is exact
  kOutliers,  // a few channels of A are far larger, and tensor scales come from the amax
  kPositive,  // magnitudes only, so that the sum grows with every term
};

ProductBatch dense_products(const Operation& operation, ProductShape shape, Layer layer,
                            Random& random);

}  // namespace mxconform
