#include "suites/products/range.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace mxconform {
namespace {

Binades normal_range(const Format* format) {
  return format == nullptr ? Binades() : Binades{format->emin(), format->emax()};
}

Range place_in(Binades range, Binades values) {
  if (values.highest < range.lowest || values.lowest > range.highest) return Range::kBeyond;
  return values.lowest < range.lowest || values.highest > range.highest ? Range::kUnsure
                                                                        : Range::kSafe;
}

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
    : is_exact_(accumulator.is_exact()),
      result_(normal_range(operation.value)),
      unscaled_(normal_range(accumulator.unscaled_range)),
      scaled_(normal_range(accumulator.scaled_range)),
      operands_(normal_range(accumulator.operand_range)),
      shape_(batch.shape) {
  if (is_exact_) return;
  a_ = survey(operation.a, batch.a);
  b_ = survey(operation.b, batch.b);
}

std::vector<RangeScreen::Row> RangeScreen::survey(const Operand& operand,
                                                  const Matrix& matrix) const {
  const Binades tensor = binades_of(kF32, std::span<const Bits>(&matrix.tensor_scale, 1));
  std::vector<Row> rows(matrix.shape.rows);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const Factor factor = matrix.row(row);
    const Binades own =
        operand.is_scaled() ? binades_of(*operand.block->scale, factor.scales) : Binades();
    const Binades scales = own | (own + tensor);
    const Binades values = binades_of(*operand.element, factor.codes) + scales;
    // The scale 2^-127 is subnormal, and counts all the same.
    rows[row] = {scales, std::max(place_in(operands_, values),
                                  std::min(place_in(operands_, scales), Range::kUnsure))};
  }
  return rows;
}

Range RangeScreen::range_of(std::size_t result, const Estimate& estimate) const {
  if (is_exact_ || estimate.terms == 0 || !std::isfinite(estimate.sum)) return Range::kSafe;
  const Row& a = a_[shape_.a_row(result)];
  const Row& b = b_[shape_.b_row(result)];
  // Rounding cannot make a sum eight times its weight.
  const Binades scaled = estimate.terms == 1
                             ? Binades{binade_of(estimate.sum), binade_of(estimate.sum) + 1}
                             : Binades{estimate.last_bit, binade_of(estimate.weight) + 4};
  const Binades both = a.scales + b.scales;
  const Binades unscaled = scaled + Binades{-both.highest, -both.lowest};
  // A sum above the result's range has a right answer, which is Inf.
  const Range as_result =
      std::min(place_in(result_, scaled), scaled.lowest > 0 ? Range::kUnsure : Range::kBeyond);
  return std::max({a.operands, b.operands, as_result, place_in(unscaled_, unscaled),
                   place_in(scaled_, unscaled + a.scales), place_in(scaled_, unscaled + b.scales),
                   place_in(scaled_, both), place_in(scaled_, scaled)});
}

}  // namespace mxconform
