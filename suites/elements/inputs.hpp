// The inputs on which element conversions go wrong, found from the structure of the formats.
#pragma once

#include <vector>

#include "oracle/convert.hpp"
#include "suites/core/random.hpp"

namespace mxconform {

// Each element value, each midpoint, zero, Inf and the first NaN, of both signs, with the inputs
// next to them; ascending. For a decode, every code.
std::vector<Bits> boundaries(const Conversion& conversion);

// What a lost bit or a wrong shift needs: each boundary moved up and down by each single bit, and
// the leading bit patterns of every binade.
std::vector<Bits> wide_boundaries(const Conversion& conversion);

// Mostly in and round the format's range, where a random bit pattern would rarely fall.
Bits random_input(const Format& source, const std::vector<Bits>& boundaries, Random& random);

// The scales to try, as the operation receives them; {0} if it takes none. The first 256 are the
// E8M0 codes in order, or their equivalents.
std::vector<Bits> scales_of(const Operation& operation, std::uint64_t seed);

// `items` repeated or cut to `count`, starting from item `start`.
std::vector<Bits> cycled(const std::vector<Bits>& items, std::size_t count, std::size_t start = 0);

}  // namespace mxconform
