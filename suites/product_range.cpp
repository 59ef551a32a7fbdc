#include "suites/product_range.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace mxconform {
namespace {

// Magnitudes other than zero lie between 2^lowest and 2^highest.
struct Binades {
  int lowest = 0;
  int highest = 0;

  Binades operator+(Binades other) const {
    return {lowest + other.lowest, highest + other.highest};
  }
  Binades operator|(Binades other) const {
    return {std::min(lowest, other.lowest), std::max(highest, other.highest)};
  }
};

Binades binades_between(const Format& format, Bits least, Bits most) {
  const auto width = [&](Bits code, int less) {
    const auto [count, unit] = dyadic_of(format, code);
    return unit + static_cast<int>(std::bit_width(static_cast<std::uint64_t>(count - less)));
  };
  return {width(least, 0) - 1, width(most, 1)};
}

// A code that is not finite counts as the largest: its sum needs no range.
template <class Code>
Binades binades_of(const Format& format, std::span<const Code> codes) {
  if (format.encoding == Encoding::kTwosComplement)
    return binades_between(format, 1, format.largest_code());
  const auto mask = static_cast<Code>(format.magnitude_mask());
  // A zero wraps round to the top, and so is left out. E8M0 has none.
  const Code zero = format.encoding == Encoding::kExponentOnly ? 0 : 1;
  Code least = mask;
  Code most = 0;
  for (const Code code : codes) {
    least = std::min(least, static_cast<Code>((code & mask) - zero));
    most = std::max(most, static_cast<Code>(code & mask));
  }
  if (most < zero || codes.empty()) return {};
  return binades_between(format, std::min<Bits>(least + zero, format.largest_code()),
                         std::min<Bits>(most, format.largest_code()));
}

}  // namespace

RangeScreen::RangeScreen(const Operation& operation, const Accumulator& accumulator,
                         const ProductBatch& batch)
    : result_(*operation.value), accumulator_(accumulator), shape_(batch.shape) {
  if (accumulator.is_exact()) return;
  a_ = survey(operation.a, batch.a);
  b_ = survey(operation.b, batch.b);
}

std::vector<RangeScreen::RowScales> RangeScreen::survey(const Operand& operand,
                                                        const Matrix& matrix) const {
  const Format& range = *accumulator_.operand_range;
  const int emin = range.emin();
  const int emax = range.emax();
  const Binades tensor = binades_of(kF32, std::span<const Bits>(&matrix.tensor_scale, 1));
  std::vector<RowScales> rows(matrix.shape.rows);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const Factor factor = matrix.row(row);
    const Binades own =
        operand.is_scaled() ? binades_of(*operand.block->scale, factor.scales) : Binades();
    const Binades scales = own | (own + tensor);
    const Binades values = binades_of(*operand.element, factor.codes) + scales;
    const Binades all = values | scales;
    rows[row] = {scales.lowest, scales.highest,
                 values.highest < emin || values.lowest > emax ? Range::kBeyond
                 : all.lowest < emin || all.highest > emax     ? Range::kUnsure
                                                               : Range::kSafe};
  }
  return rows;
}

Range RangeScreen::range_of(std::size_t result, const Estimate& estimate) const {
  if (accumulator_.is_exact() || estimate.terms == 0 || !std::isfinite(estimate.sum))
    return Range::kSafe;
  const RowScales& a = a_[shape_.a_row(result)];
  const RowScales& b = b_[shape_.b_row(result)];
  if (a.operands == Range::kBeyond || b.operands == Range::kBeyond ||
      std::abs(estimate.sum) > power_of_two(kF32.emax() + 2) ||
      estimate.weight < power_of_two(result_.emin() - 1))
    return Range::kBeyond;

  // Rounding cannot make a sum eight times its weight.
  const Binades scaled{estimate.last_bit, binade_of(estimate.weight) + 4};
  const Binades unscaled = scaled + Binades{-a.highest - b.highest, -a.lowest - b.lowest};
  const Binades a_scales{a.lowest, a.highest};
  const Binades b_scales{b.lowest, b.highest};
  const Binades partly_scaled = unscaled + (a_scales | Binades()) + (b_scales | Binades());
  const auto fits = [](Binades values, const Format& range) {
    return range.emin() <= values.lowest && values.highest <= range.emax();
  };
  const bool is_safe = a.operands == Range::kSafe && b.operands == Range::kSafe &&
                       fits(unscaled, *accumulator_.unscaled_range) && fits(scaled, result_) &&
                       fits(partly_scaled | (a_scales + b_scales), *accumulator_.scaled_range);
  return is_safe ? Range::kSafe : Range::kUnsure;
}

}  // namespace mxconform
