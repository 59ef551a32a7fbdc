#include "suites/products/inputs.hpp"

#include <algorithm>
#include <numeric>

#include "suites/core/scales.hpp"
#include "suites/elements/inputs.hpp"

namespace mxconform {
namespace {

struct View {
  const Operand& operand;
  const Format& format;
  Matrix& matrix;
};

// The operand that `side` names, and then the other.
std::pair<View, View> views(const Operation& operation, ProductBatch& batch, Side side) {
  const View a{operation.a, *operation.a.element, batch.a};
  const View b{operation.b, *operation.b.element, batch.b};
  return side == Side::kA ? std::pair(a, b) : std::pair(b, a);
}

bool coin(Random& random) { return random.below(2) == 0; }

// Of either sign, with an exponent in the given range as far as the format reaches. A range that
// reaches the subnormals takes in zero too.
class CodeRange {
 public:
  CodeRange(const Format& format, int lowest, int highest)
      : format_(format),
        first_(lowest <= format.emin() ? 0 : power_of_two_code(format, lowest)),
        last_(highest > format.emax() ? format.largest_code()
                                      : power_of_two_code(format, highest)) {}

  Bits positive(Random& random) const { return first_ + random.below(last_ - first_ + 1); }
  Bits operator()(Random& random) const {
    const Bits drawn = random.below(2 * (last_ - first_ + 1));
    // A branch on the sign would be mispredicted half of the time.
    const Bits code = first_ + drawn / 2;
    return code ^ ((code ^ negated(format_, code)) & -(drawn % 2));
  }

 private:
  Format format_;  // a copy, which the loops that write codes need not read again
  Bits first_;
  Bits last_;
};

CodeRange moderate_codes(const Format& format) { return {format, -6, 2}; }

void fill_with_ones(const View& view, Random& random) {
  const Bits ones[] = {plain_code(view.format, 0), plain_code(view.format, 0, false, true)};
  for (std::uint16_t& code : view.matrix.codes) code = ones[random.below(2)];
}

void fill_randomly(const View& view, Flavour flavour, bool is_f16_range, Random& random) {
  const bool is_moderate = flavour < Flavour::kAnyCode;
  const CodeRange codes =
      is_moderate ? moderate_codes(view.format) : CodeRange(view.format, -16, 16);
  for (std::uint16_t& code : view.matrix.codes)
    code = flavour == Flavour::kPositive ? codes.positive(random) : codes(random);
  if (!view.operand.is_scaled() || (is_moderate && !view.operand.has_wide_scale())) return;
  const Format& scale = *view.operand.block->scale;
  const int spread = is_moderate ? 1 : is_f16_range ? 2 : 12;
  const int centre = is_f16_range && !is_moderate ? -view.format.emax() / 2 : 0;
  const CodeRange scales(scale, centre - spread, centre + spread);
  for (std::uint32_t& code : view.matrix.scales) code = scales.positive(random);
}

// The second half of each row undoes the first, but for two products.
void make_cancel(const Operation& operation, ProductBatch& batch) {
  const std::size_t length = batch.shape.length;
  for (std::size_t k = 1; k < length / 2; ++k) {
    for (std::size_t row = 0; row < batch.shape.a_rows; ++row)
      batch.a.code(row, length - k) = negated(*operation.a.element, batch.a.code(row, k));
    for (std::size_t row = 0; row < batch.shape.b_rows; ++row)
      batch.b.code(row, length - k) = batch.b.code(row, k);
  }
}

// Keeps one element in each of `kept` equal stretches of every row. The first row keeps the last
// element, which is the one that a wrong tail loses.
void thin_out(Matrix& matrix, std::size_t kept, Random& random) {
  const std::size_t length = matrix.shape.length;
  if (kept >= length) return;
  const std::size_t rows = matrix.shape.rows;
  for (std::size_t i = 0; i < kept; ++i) {
    const std::size_t first = i * length / kept;
    const std::size_t span = (i + 1) * length / kept - first;
    const std::size_t phase = random.below(span);
    for (std::size_t row = 0; row < rows; ++row) {
      // Evenly apart, so that together the rows reach every block; in a short stretch, in turn.
      const std::size_t survivor =
          row == 0 ? span - 1 : (phase + std::max(row, row * span / (rows - 1))) % span;
      for (std::size_t k = 0; k < span; ++k) {
        if (k != survivor) matrix.code(row, first + k) = 0;
      }
    }
  }
}

// Returns each row's own exponent. A block's is that, plus `by_block`, plus up to `jitter`.
std::vector<int> sign_scales(const View& view, std::span<const int> by_block, int jitter,
                             Random& random) {
  std::vector<int> by_row(view.matrix.shape.rows);
  for (std::size_t row = 0; view.operand.is_scaled() && row < by_row.size(); ++row) {
    by_row[row] = row % view.operand.block->rows == 0 ? random.between(-2, 2) : by_row[row - 1];
    for (std::size_t block = 0; block < view.matrix.blocks; ++block) {
      view.matrix.scales_of(row)[block] = power_of_two_code(
          *view.operand.block->scale, by_row[row] + by_block[block] + random.between(0, jitter));
    }
  }
  return by_row;
}

Codes every_code(const Format& format) {
  Codes codes(format.last_code() + 1);
  std::iota(codes.begin(), codes.end(), 0);
  return codes;
}

}  // namespace

Codes sample_codes(const Format& format, Random& random) {
  if (format.bits <= 8) return every_code(format);
  const Bits one = power_of_two_code(format, 0);
  Codes codes;
  for (const Bits code : {Bits{0}, Bits{1}, format.mantissa_mask(), format.mantissa_mask() + 1,
                          one - 1, one, one + 1, format.largest_code(), format.infinity_code(),
                          format.infinity_code() + 1, format.nan_code()})
    codes.insert(codes.end(), {code, negated(format, code)});
  const CodeRange near_one(format, -7, 7);
  while (codes.size() < 256)
    codes.push_back(coin(random) ? near_one(random) : random.below(format.last_code() + 1));
  return codes;
}

Codes every_scale(const Operand& operand) {
  return operand.is_scaled() ? scales_to_try(*operand.block->scale) : Codes{0};
}

Codes edge_scales(const Operand& operand) {
  if (!operand.is_scaled()) return {0};
  const Format& format = *operand.block->scale;
  if (format.is_wide()) return cycled(scales_to_try(format), 11);
  const Bits one = power_of_two_code(format, 0);
  const Bits last = format.last_code();
  return {0, 1, 2, one / 2, one - 1, one, one + 1, (one + last) / 2, last - 2, last - 1, last};
}

Bits negated(const Format& format, Bits code) {
  if (format.encoding == Encoding::kTwosComplement) return -code & format.last_code();
  return code == 0 && !format.has_minus_zero() ? 0 : code ^ format.sign_bit();
}

Bits plain_code(const Format& format, int exponent, bool and_a_half, bool negative) {
  const Bits code = power_of_two_code(format, exponent) |
                    (and_a_half ? Bits{1} << (format.mantissa_bits - 1) : 0);
  return negative ? negated(format, code) : code;
}

ProductBatch code_pairs(const Operation& operation, const Codes& a, const Codes& b,
                        std::size_t length, std::size_t k) {
  ProductBatch batch(operation, {a.size(), b.size(), length});
  for (std::size_t row = 0; row < a.size(); ++row) batch.a.code(row, k) = a[row];
  for (std::size_t row = 0; row < b.size(); ++row) batch.b.code(row, k) = b[row];
  return batch;
}

ProductBatch scale_pairs(const Operation& operation, const Codes& a, const Codes& b,
                         std::size_t length, std::size_t k) {
  ProductBatch batch(operation, {a.size(), b.size(), length});
  const auto [first, second] = views(operation, batch, Side::kA);
  for (const auto& [view, scales] : {std::pair(first, &a), {second, &b}}) {
    for (std::size_t row = 0; row < scales->size(); ++row) {
      const Bits scale = (*scales)[row];
      std::ranges::fill(view.matrix.scales_of(row), scale);
      // Under the scale 2^-127, only an element of 2 or more is a normal float32.
      const int exponent = scale == 0 ? std::min(1, view.format.emax()) : 0;
      const bool is_a = scales == &a;
      view.matrix.code(row, k) = plain_code(view.format, exponent, is_a, is_a && row % 2 == 1);
    }
  }
  return batch;
}

ProductBatch lone_positions(const Operation& operation, ProductShape shape, Side side,
                            Random& random) {
  ProductBatch batch(operation, shape);
  const auto [lone, dense] = views(operation, batch, side);
  for (std::size_t row = 0; row < lone.matrix.shape.rows; ++row)
    lone.matrix.code(row, row % shape.length) = plain_code(lone.format, 0, false, coin(random));
  const CodeRange codes = moderate_codes(dense.format);
  for (std::uint16_t& code : dense.matrix.codes) code = codes(random);
  return batch;
}

ProductBatch special_values(const Operation& operation, ProductShape shape, Side side,
                            Random& random) {
  ProductBatch batch(operation, shape);
  const auto [special, plain] = views(operation, batch, side);
  const Format& format = special.format;
  for (const View& view : {special, plain}) {
    fill_with_ones(view, random);
    // Zeros must hide nothing.
    for (std::size_t row = 1; row < view.matrix.shape.rows; row += 3)
      std::fill_n(&view.matrix.code(row, 0), shape.length, 0);
  }
  for (std::size_t row = 0; row < special.matrix.shape.rows; ++row) {
    std::uint16_t& code = special.matrix.code(row, row / 4 % shape.length);
    // In a tile, one NaN scale would hide all else.
    if (row % 4 == 0 && special.operand.is_scaled() && !special.operand.has_tiles()) {
      const Format& scale = *special.operand.block->scale;
      if (scale.has_nan())
        special.matrix.scales_of(row)[row / 16 % special.matrix.blocks] = scale.nan_code();
    } else if (row % 4 == 1 && format.has_nan()) {
      code = format.nan_code() | (coin(random) ? format.sign_bit() : 0);
    } else if (row % 4 >= 2 && format.has_infinity()) {
      code = format.infinity_code() | (coin(random) ? format.sign_bit() : 0);
      if (row % 4 == 3) special.matrix.code(row, random.below(shape.length)) = code;
    }
  }
  for (std::uint32_t& addend : batch.addends) {
    const Format& type = *operation.addend;
    const Bits specials[] = {type.nan_code(), type.infinity_code(),
                             negated(type, type.infinity_code())};
    if (random.below(8) == 0) addend = specials[random.below(3)];
  }
  return batch;
}

ProductBatch scattered_specials(const Operation& operation, ProductShape shape, Side side,
                                Random& random) {
  ProductBatch batch = special_values(operation, shape, side, random);
  Matrix& matrix = side == Side::kA ? batch.a : batch.b;
  const std::size_t block = block_length(operation);
  for (std::size_t row = 0; row < matrix.shape.rows; ++row) {
    // The first rows move their first block to the end.
    const std::size_t turn = row < 4 ? 1 : random.below(shape.length / block);
    const std::span codes(&matrix.code(row, 0), shape.length);
    std::ranges::rotate(codes, codes.begin() + std::min(turn * block, shape.length));
    if (matrix.blocks > 0)
      std::ranges::rotate(matrix.scales_of(row), matrix.scales_of(row).begin() + turn);
  }
  return batch;
}

ProductBatch signed_blocks(const Operation& operation, ProductShape shape, Side side,
                           Random& random) {
  ProductBatch batch(operation, shape);
  const auto [sparse, dense] = views(operation, batch, side);
  fill_with_ones(dense, random);
  const Bits signature[] = {plain_code(sparse.format, 0), plain_code(sparse.format, 0, true),
                            plain_code(sparse.format, 0, false, true),
                            plain_code(sparse.format, 0, true, true)};
  for (std::uint16_t& code : sparse.matrix.codes) code = signature[random.below(4)];

  // In halves of its row's and column's scale, a term is at most 1.5 x 2 x 2^2; so is the addend.
  constexpr std::size_t kLargestTerm = 12;
  constexpr std::size_t kLongestGain = std::size_t{1} << 20;
  // With nothing declared, a wrong sum is then beyond any accumulator, and no matter of precision.
  const Accumulator accumulator =
      operation.accumulate.empty() ? least_accumulator(operation) : declared_accumulator(operation);
  int bits = operation.value->mantissa_bits + 1;
  if (!accumulator.is_exact()) bits = std::min(bits, accumulator.exact_bits);
  thin_out(sparse.matrix, (std::size_t{1} << bits) / kLargestTerm - 1, random);

  // What a block's scale gains in one operand it loses in the other, so it costs no bits.
  const bool both_scaled = operation.a.is_scaled() && operation.b.is_scaled();
  std::vector<int> gains(std::max(batch.a.blocks, batch.b.blocks));
  std::vector<int> losses(gains.size());
  const std::size_t longest = both_scaled
                                  ? std::lcm(std::min(operation.a.block->length, kLongestGain),
                                             std::min(operation.b.block->length, kLongestGain))
                                  : 0;
  for (std::size_t block = 0; both_scaled && block < gains.size(); ++block) {
    const bool starts_both = block * block_length(operation) % longest == 0;
    losses[block] = -(gains[block] = starts_both ? random.between(-3, 3) : gains[block - 1]);
  }
  const auto [a, b] = views(operation, batch, Side::kA);
  const std::vector<int> of_a = sign_scales(a, gains, both_scaled ? 1 : 2, random);
  const std::vector<int> of_b = sign_scales(b, losses, both_scaled ? 1 : 2, random);

  if (operation.has_tensor_scale) {
    batch.a.tensor_scale = power_of_two_code(kF32, 1);
    batch.b.tensor_scale = power_of_two_code(kF32, -2);
  }
  for (std::size_t i = 0; i < batch.addends.size(); ++i) {
    const int exponent = of_a[shape.a_row(i)] + of_b[shape.b_row(i)] + random.between(0, 2) -
                         (operation.has_tensor_scale ? 1 : 0);
    const bool and_a_half = coin(random);
    batch.addends[i] = plain_code(*operation.addend, exponent, and_a_half, coin(random));
  }
  return batch;
}

ProductBatch random_products(const Operation& operation, ProductShape shape, Flavour flavour,
                             Random& random) {
  ProductBatch batch(operation, shape);
  const auto [a, b] = views(operation, batch, Side::kA);
  const bool is_f16_range = least_accumulator(operation).operand_range == &kF16;
  for (const View& view : {a, b}) {
    fill_randomly(view, flavour, is_f16_range, random);
    if (operation.has_tensor_scale)
      view.matrix.tensor_scale = CodeRange(kF32, -2, 1).positive(random);
  }
  if (flavour == Flavour::kCancelling) make_cancel(operation, batch);
  if (flavour == Flavour::kSparse) thin_out(batch.a, 3, random);
  if (operation.addend == nullptr) return batch;
  const CodeRange addends(*operation.addend, -8, flavour < Flavour::kAnyCode ? 0 : 12);
  for (std::uint32_t& addend : batch.addends) addend = random.below(4) == 0 ? 0 : addends(random);
  return batch;
}

ProductBatch under_tensor_scales(const Operation& operation, ProductShape shape,
                                 std::pair<int, int> exponents, bool is_inexact, Random& random) {
  ProductBatch batch = random_products(operation, shape, Flavour::kPositive, random);
  std::ranges::fill(batch.addends, 0);
  const auto [a, b] = views(operation, batch, Side::kA);
  for (const auto& [view, exponent] : {std::pair(a, exponents.first), {b, exponents.second}}) {
    view.matrix.tensor_scale =
        power_of_two_code(kF32, exponent) | (is_inexact ? random.next() & kF32.mantissa_mask() : 0);
    if (!view.operand.is_scaled()) continue;
    const Format& scale = *view.operand.block->scale;
    const int lowest = std::clamp(-exponent, scale.emin() + 1, scale.emax() - 1);
    const CodeRange scales(scale, lowest, lowest + 1);
    for (std::uint32_t& code : view.matrix.scales) code = scales.positive(random);
  }
  return batch;
}

}  // namespace mxconform
