// Random inputs that share no generator with the cases, so that they can show what those lack.
#pragma once

#include <span>

#include "suites/core/random.hpp"
#include "suites/products/batch.hpp"

namespace mxconform {

// Of any size, and often with a long run of zeros or ones in its mantissa.
Bits stray_value(const Format& format, Random& random);
// The same, within `binades` of 2^`exponent` as far as the format reaches.
Bits stray_value_near(const Format& format, int exponent, int binades, Random& random);

// Values of about one size; now and then with zeros, Inf or NaN.
void fill_stray_block(const Format& format, std::span<std::uint32_t> values, Random& random);

// Mostly small, and now and then past a layout's tile.
Shape stray_shape(Random& random);

ProductBatch stray_products(const Operation& operation, Random& random);

}  // namespace mxconform
