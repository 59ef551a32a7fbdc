// The blocks on which quantizers go wrong.
#pragma once

#include <span>
#include <vector>

#include "suites/blocks/call.hpp"

namespace mxconform {

using BlockValues = std::span<std::uint32_t>;

// Ascending, in every binade: where each known rule steps up, and where an amax that was rounded to
// fewer bits would, each with its neighbours.
std::vector<Bits> amax_boundaries(const Operation& operation);

// One amax for every binade, and several for those at the ends of the scale's range and near 1.
std::vector<Bits> sample_amaxes(const Operation& operation);

// The element boundaries up to `amax`, under the scale expected for it plus `step`; never empty.
std::vector<Bits> boundaries_under(const Operation& operation, Bits amax, Bits tensor_scale,
                                   int step, bool wide);

// For a fine scale: each block's amax lies at or near the midpoint between two scales up to
// `last_scale`, or anywhere if those are wide, and its other values at or near the elements and
// their midpoints.
void fill_at_scale_boundaries(const Operation& operation, Bits last_scale, BlockTensor& list,
                              Random& random);

// Each block gets the amax, at a position that moves on, and the next of `elements` elsewhere.
void fill_round_amax(const Format& source, Bits amax, const std::vector<Bits>& elements,
                     BlockTensor& list);

// A finite amax that is not zero, with a scale inside the range of every rule.
Bits random_amax(const Operation& operation, Random& random);
// Values of both signs from `amax` down to where they underflow.
void fill_below(const Operation& operation, Bits amax, BlockValues values, Random& random);

// One of so many `places`, spread over a block from its first element to its last. In a square tile
// of that side, they are its diagonal.
inline std::size_t position_of(std::size_t place, std::size_t places, std::size_t size) {
  return places < 2 ? 0 : place % places * (size - 1) / (places - 1);
}

// Zero, subnormal, Inf and NaN blocks, numbered from 0 to special_block_count.
// The odd value comes to `places` positions.
std::size_t special_block_count(std::size_t places);
void fill_special(const Operation& operation, std::size_t number, std::size_t places,
                  BlockValues values, Random& random);

}  // namespace mxconform
