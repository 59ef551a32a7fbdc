// Rows that fill an adder from its top bit to its last.
#pragma once

#include <cstddef>

#include "suites/core/random.hpp"
#include "suites/products/batch.hpp"

namespace mxconform {

// Rows of A whose sums reach the largest there is, in both signs. After the first kFullestRows they
// cross each power of two below it. Each row of B is one value throughout.
inline constexpr std::size_t kFullestRows = 4;
inline constexpr std::size_t kFullScaleRows = kFullestRows + 2 * 32 + 2 * 32;
inline constexpr std::size_t kFullScaleColumns = 4;
ProductBatch full_scale_rows(const Operation& operation, ProductShape shape);

// Where the terms of a chain lie: in one block, or each in its own, so that the scales take part.
enum class Spread { kOneBlock, kOwnBlocks };

// Powers of two that carry, borrow or cancel through every bit that the accumulator keeps, or miss
// a tie of the result by its last bit. Row i of A goes with row i of B, and is chain `first` + i.
std::size_t chain_count(const Operation& operation);
ProductBatch carry_chains(const Operation& operation, ProductShape shape, std::size_t first,
                          Spread spread, Random& random);

// One large term, first or last, and many that are each too small to move a 16-bit sum of that
// size. The rows are paired as those of the chains are.
inline constexpr std::size_t kStallingRows = 8;
ProductBatch stalling_rows(const Operation& operation, ProductShape shape, Random& random);

// Addends of every size and width: alone, or in the odd rows of A beside one product of 1.
ProductBatch wide_addends(const Operation& operation, ProductShape shape, Random& random);

}  // namespace mxconform
