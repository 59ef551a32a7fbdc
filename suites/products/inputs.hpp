// Inputs for dot and gemm. Each is built so that its meaning survives crossing rows.
#pragma once

#include <vector>

#include "suites/core/random.hpp"
#include "suites/products/batch.hpp"

namespace mxconform {

using Codes = std::vector<Bits>;

// At most 256 codes: all of an element format; the edges of a wide one, and random others.
Codes sample_codes(const Format& format, Random& random);
// One placeholder if the operand is unscaled.
Codes every_scale(const Operand& operand);
Codes edge_scales(const Operand& operand);

Bits negated(const Format& format, Bits code);
// 2^exponent, or one and a half times that.
Bits plain_code(const Format& format, int exponent, bool and_a_half = false, bool negative = false);

// Each of `a` times each of `b`, alone at position `k`.
ProductBatch code_pairs(const Operation& operation, const Codes& a, const Codes& b,
                        std::size_t length, std::size_t k);
// A lone product under each of `a` and each of `b`.
ProductBatch scale_pairs(const Operation& operation, const Codes& a, const Codes& b,
                         std::size_t length, std::size_t k);

// The operand whose rows are the unusual ones.
enum class Side { kA, kB };

// Row i of `side` has one element, at position i; the other operand is dense.
ProductBatch lone_positions(const Operation& operation, ProductShape shape, Side side,
                            Random& random);
// The rows of `side` have NaN scales, or NaN or Inf elements at each position in turn.
ProductBatch special_values(const Operation& operation, ProductShape shape, Side side,
                            Random& random);
// The same, with each row turned by whole blocks, so that few rows reach far into a long one.
ProductBatch scattered_specials(const Operation& operation, ProductShape shape, Side side,
                                Random& random);
// Sums that the declared accumulator must get exactly. Every row, column and block has its own
// scale and its own signs. Where dense rows would span too many bits, those of `side` are sparse.
ProductBatch signed_blocks(const Operation& operation, ProductShape shape, Side side,
                           Random& random);

enum class Flavour {
  kModerate,    // magnitudes up to 4, and scales of 1 or, if those are floats, near it
  kPositive,    // the same, so that truncation adds up
  kCancelling,  // the same, in pairs of opposite products
  kAnyCode,     // any finite codes, under varied scales
  kSparse,      // three such products in a row
};

ProductBatch random_products(const Operation& operation, ProductShape shape, Flavour flavour,
                             Random& random);

// Positive terms under the tensor scales 2^a and 2^b, or with `is_inexact` up to twice those. The
// block scales lean the other way, as a quantizer's do.
ProductBatch under_tensor_scales(const Operation& operation, ProductShape shape,
                                 std::pair<int, int> exponents, bool is_inexact, Random& random);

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

enum class Layer {
  kGaussian,  // any tensor scale is a power of two, so that scaling is exact
  kOutliers,  // a few channels of A are far larger, and tensor scales come from the amax
  kPositive,  // magnitudes only, so that the sum grows with every term
};

ProductBatch dense_products(const Operation& operation, ProductShape shape, Layer layer,
                            Random& random);

}  // namespace mxconform
