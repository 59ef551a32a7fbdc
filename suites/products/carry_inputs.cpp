// Rows that fill an adder from its top bit to its last.
#include <algorithm>
#include <bit>
#include <numeric>
#include <vector>

#include "oracle/typical_error.hpp"
#include "suites/products/inputs.hpp"

namespace mxconform {
namespace {

// A 16-bit operand keeps to the range of f16.
int top_exponent(const Format& format) { return std::min(format.emax(), kF16.emax()); }
int normal_exponent(const Format& format) { return std::max(format.emin(), kF16.emin()); }
int bottom_exponent(const Format& format) {
  return normal_exponent(format) - (format.bits > 8 ? 0 : format.mantissa_bits);
}

Bits power_code(const Format& format, int exponent) {
  return exponent >= format.emin() ? power_of_two_code(format, exponent)
                                   : Bits{1} << (exponent - format.emin() + format.mantissa_bits);
}

// The largest magnitude below 2^(exponent + 1).
Bits all_ones(const Format& format, int exponent, bool negative) {
  const Bits code = std::min(power_code(format, exponent + 1) - 1, format.largest_code());
  return negative ? negated(format, code) : code;
}

// INT8 reaches one step further below zero.
Bits full_scale(const Format& format, bool negative) {
  if (negative && format.encoding == Encoding::kTwosComplement) return format.sign_bit();
  return all_ones(format, top_exponent(format), negative);
}

// Brings the largest sum into the range of an f16 result. B's second row is left to overflow.
void scale_down(const Operation& operation, ProductBatch& batch) {
  const int excess = top_exponent(*operation.a.element) + top_exponent(*operation.b.element) + 2 +
                     static_cast<int>(std::bit_width(batch.shape.length)) - (kF16.emax() - 1);
  const int shares = (operation.a.is_scaled() ? 1 : 0) + (operation.b.is_scaled() ? 1 : 0);
  for (const auto& [operand, matrix] :
       {std::pair(&operation.a, &batch.a), {&operation.b, &batch.b}}) {
    if (excess <= 0 || !operand->is_scaled()) continue;
    const Format& scale = *operand->block->scale;
    std::ranges::fill(matrix->scales,
                      power_of_two_code(scale, std::max(-(excess + 1) / shares, scale.emin())));
    if (matrix == &batch.b && !operand->has_tiles())
      std::ranges::fill(matrix->scales_of(1), power_of_two_code(scale, 0));
  }
}

enum class Chain { kCarry, kAllOnes, kCancel, kBorrow, kAboveTie, kBelowTie };
// Each kind of chain, in both signs.
constexpr std::size_t kChainsOfAnExponent = 12;

struct Link {
  int exponent;
  bool negative;
};

// Its weight and its last bit span `depth` + 1 bits. The result type has `kept` bits, and `is_odd`
// sets the last of them before a tie.
std::vector<Link> links_of(Chain chain, int top, int depth, int kept, bool is_odd) {
  const int tie = top - std::min(kept, depth);
  if (chain >= Chain::kAboveTie) {
    std::vector<Link> links{{top, false}, {tie, false}, {top - depth, chain == Chain::kBelowTie}};
    if (is_odd) links.push_back({std::min(tie + 1, top), false});
    return links;
  }
  if (chain == Chain::kBorrow) return {{top, false}, {top - depth, depth > 0}};
  std::vector<Link> links;
  for (int below = chain == Chain::kCarry && depth > 0 ? 1 : 0; below <= depth; ++below)
    links.push_back({top - below, chain == Chain::kCancel && below > 0});
  if (chain == Chain::kCarry) links.push_back(links.back());
  return links;
}

// The exponents that one factor of a term can take.
struct Leeway {
  int lowest = 0;
  int highest = 0;

  int take(int& wanted) const {
    const int taken = std::clamp(wanted, lowest, highest);
    wanted -= taken;
    return taken;
  }
};

Leeway leeway_of_scale(const Operand& operand, bool has_own_block) {
  constexpr int kFurthest = 12;  // two of them and f32's bits stay within the range of f16
  if (!has_own_block) return {};
  const Format& scale = *operand.block->scale;
  return {std::max(scale.emin(), -kFurthest), std::min(scale.emax(), kFurthest)};
}

class ChainWriter {
 public:
  ChainWriter(const Operation& operation, ProductBatch& batch, Spread spread)
      : operation_(operation),
        a_(*operation.a.element),
        b_(*operation.b.element),
        batch_(batch),
        stride_(spread == Spread::kOwnBlocks && batch.shape.length >= 2 * block_length(operation)
                    ? block_length(operation)
                    : 1),
        a_scale_(
            leeway_of_scale(operation.a, stride_ > 1 && has_free_scales(operation, operation.a))),
        b_scale_(
            leeway_of_scale(operation.b, stride_ > 1 && has_free_scales(operation, operation.b))),
        slots_(stride_ > 1 ? batch.shape.length / stride_
                           : std::min(batch.shape.length, block_length(operation))),
        lowest_(bottom_exponent(a_) + bottom_exponent(b_) + a_scale_.lowest + b_scale_.lowest),
        highest_(top_exponent(a_) + top_exponent(b_) + a_scale_.highest + b_scale_.highest) {
    if (stride_ > 1) highest_ = std::min(highest_, kF16.emax() - 2);
    std::iota(slots_.begin(), slots_.end(), 0);
  }

  void write_chain(std::size_t row, std::size_t number, Random& random) {
    const int top = std::max(lowest_, highest_ - static_cast<int>(number / kChainsOfAnExponent));
    const Accumulator accumulator = declared_accumulator(operation_);
    const auto chain = static_cast<Chain>(number % kChainsOfAnExponent / 2);
    int depth = top - lowest_;
    if (!accumulator.is_exact()) depth = std::min(depth, accumulator.exact_bits - 1);
    if (chain < Chain::kBorrow) depth = std::min(depth, static_cast<int>(slots_.size()) - 1);
    const std::vector<Link> links =
        links_of(chain, top, depth, precision(*operation_.value), number % 2 == 1);
    random.shuffle(slots_);
    for (std::size_t i = 0; i < std::min(links.size(), slots_.size()); ++i) {
      put(row, slots_[i] * stride_ + random.below(stride_),
          {links[i].exponent, links[i].negative != (number % 2 == 1)});
    }
  }

  // The terms lie evenly, so that each part of a sum that is split 16 ways moves it exactly.
  void write_stall(std::size_t row, Random& random) {
    const std::size_t count = std::min(kMostTermsOfShortSum, slots_.size());
    const int small = std::max(lowest_, highest_ - precision(row % 2 == 0 ? kBf16 : kF16) - 1);
    const std::size_t large = row / 2 % 2 == 0 ? 0 : count - 1;
    for (std::size_t i = 0; i < count; ++i) {
      put(row, i * slots_.size() / count * stride_ + random.below(stride_),
          {i == large ? highest_ : small, row / 4 % 2 == 1});
    }
  }

 private:
  // A subnormal factor comes last, since it weighs more than it is.
  void put(std::size_t row, std::size_t k, Link link) {
    int left = link.exponent;
    int of_a = Leeway{normal_exponent(a_), top_exponent(a_)}.take(left);
    int of_b = Leeway{normal_exponent(b_), top_exponent(b_)}.take(left);
    for (const auto& [operand, matrix, leeway] :
         {std::tuple(&operation_.a, &batch_.a, a_scale_), {&operation_.b, &batch_.b, b_scale_}}) {
      if (const int exponent = leeway.take(left); exponent != 0)
        matrix->scales_of(row)[k / stride_] = power_of_two_code(*operand->block->scale, exponent);
    }
    of_a += Leeway{bottom_exponent(a_) - of_a, 0}.take(left);
    of_b += left;
    batch_.a.code(row, k) =
        link.negative ? negated(a_, power_code(a_, of_a)) : power_code(a_, of_a);
    batch_.b.code(row, k) = power_code(b_, of_b);
  }

  const Operation& operation_;
  const Format& a_;
  const Format& b_;
  ProductBatch& batch_;
  std::size_t stride_;  // a block if each term has one of its own, or else 1
  Leeway a_scale_;
  Leeway b_scale_;
  std::vector<std::uint64_t> slots_;  // blocks, or else the first block, which no kernel splits
  // The exponents of the terms.
  int lowest_;
  int highest_;
};

}  // namespace

ProductBatch full_scale_rows(const Operation& operation, ProductShape shape) {
  const Format& a = *operation.a.element;
  const Format& b = *operation.b.element;
  const std::size_t length = shape.length;
  ProductBatch batch(operation, shape);
  for (std::size_t row = 0; row < shape.a_rows; ++row) {
    const bool negative = row % 2 == 1;
    const auto fill = [&](std::size_t count, Bits code) {
      std::fill_n(&batch.a.code(row, 0), count, code);
    };
    if (row < kFullestRows) {
      fill(length, full_scale(a, negative));
      // An adder that saturates does not come back.
      if (row >= 2) fill(length / 2, full_scale(a, !negative));
    } else if (const std::size_t rung = (row - kFullestRows) / 2; rung < 32) {
      fill(divide_up(length * rung, 32), full_scale(a, negative));
    } else {
      const int exponent = top_exponent(a) - static_cast<int>(rung - 32);
      fill(length, all_ones(a, std::max(exponent, bottom_exponent(a)), negative));
    }
  }
  const Bits columns[kFullScaleColumns] = {full_scale(b, false), full_scale(b, true),
                                           power_code(b, 0), power_code(b, bottom_exponent(b))};
  for (std::size_t row = 0; row < shape.b_rows; ++row)
    std::fill_n(&batch.b.code(row, 0), length, columns[row]);
  if (operation.value == &kF16) scale_down(operation, batch);
  return batch;
}

std::size_t chain_count(const Operation& operation) {
  const auto binades = [](const Format& format) {
    return top_exponent(format) - bottom_exponent(format);
  };
  return kChainsOfAnExponent * (binades(*operation.a.element) + binades(*operation.b.element) + 1);
}

ProductBatch carry_chains(const Operation& operation, ProductShape shape, std::size_t first,
                          Spread spread, Random& random) {
  ProductBatch batch(operation, shape);
  ChainWriter writer(operation, batch, spread);
  for (std::size_t row = 0; row < shape.a_rows; ++row) writer.write_chain(row, first + row, random);
  return batch;
}

ProductBatch stalling_rows(const Operation& operation, ProductShape shape, Random& random) {
  ProductBatch batch(operation, shape);
  ChainWriter writer(operation, batch, Spread::kOwnBlocks);
  for (std::size_t row = 0; row < shape.a_rows; ++row) writer.write_stall(row, random);
  return batch;
}

ProductBatch wide_addends(const Operation& operation, ProductShape shape, Random& random) {
  const Format& type = *operation.addend;
  ProductBatch batch(operation, shape);
  std::ranges::fill(batch.b.codes, power_code(*operation.b.element, 0));
  for (std::size_t row = 1; row < shape.a_rows; row += 2)
    batch.a.code(row, random.below(shape.length)) = power_code(*operation.a.element, 0);
  for (std::size_t i = 0; i < batch.addends.size(); ++i) {
    const int exponent = shape.a_row(i) % 2 == 0 ? random.between(type.emin(), type.emax() - 1)
                                                 : random.between(-kF16.emax() + 1, kF16.emax());
    const Bits last_bit = Bits{1} << random.below(type.mantissa_bits);
    const Bits fraction = (random.next() & type.mantissa_mask() & -last_bit) | last_bit;
    batch.addends[i] = plain_code(type, exponent, false, random.below(2) == 0) | fraction;
  }
  return batch;
}

}  // namespace mxconform
