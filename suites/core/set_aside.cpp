#include "suites/core/set_aside.hpp"

#include <algorithm>

namespace mxconform {
namespace {

// With 1. True if it has replaced any.
template <class Code>
bool replace_odd(const Declaration& declaration, const Format& format, std::span<Code> codes,
                 bool zero_is_odd = false) {
  bool has_replaced = false;
  for (Code& code : codes) {
    const bool is_odd = format.is_finite(code)
                            ? zero_is_odd && code == 0 && is_set_aside(declaration, kVanishing)
                            : is_set_aside(declaration, kNotFinite);
    if (is_odd) code = power_of_two_code(format, 0);
    has_replaced |= is_odd;
  }
  return has_replaced;
}

bool replace_in_block(const Declaration& declaration, const Operand& operand,
                      std::span<std::uint8_t> scales, auto codes) {
  const bool in_scales =
      operand.is_scaled() && replace_odd(declaration, *operand.block->scale, scales, true);
  return replace_odd(declaration, *operand.element, codes) || in_scales;
}

}  // namespace

std::uint64_t replace_set_aside(const Declaration& declaration, BlockTensor& tensor) {
  const Operation& operation = declaration.operation;
  std::uint64_t count = 0;
  for_each_block(tensor, block_size(operation), [&](const BlockPlace& block) {
    if (operation.kind == Kind::kDequantize) {
      count += replace_in_block(declaration, operation.a, {&tensor.scales[block.number], 1},
                                std::span(&tensor.codes[block.first], block.size));
      return;
    }
    const Format& source = *operation.value;
    const std::span values(&tensor.values[block.first], block.size);
    const bool is_zero = std::ranges::all_of(
        values, [&](Bits value) { return (value & source.magnitude_mask()) == 0; });
    if (is_zero && is_set_aside(declaration, kVanishing)) std::ranges::fill(values, 0);
    if (!replace_odd(declaration, source, values, is_zero)) return;
    // The rest of such a block may be far from 1.
    std::ranges::fill(values, power_of_two_code(source, 0));
    ++count;
  });
  return count;
}

std::uint64_t replace_set_aside(const Declaration& declaration, ProductBatch& batch) {
  const Operation& operation = declaration.operation;
  const auto replace_in = [&](const Operand& operand, Matrix& matrix) {
    std::vector<bool> replaced(matrix.shape.rows);
    for (std::size_t row = 0; row < replaced.size(); ++row) {
      replaced[row] = replace_in_block(declaration, operand, matrix.scales_of(row),
                                       std::span(&matrix.code(row, 0), matrix.shape.length));
    }
    return replaced;
  };
  const std::vector<bool> of_a = replace_in(operation.a, batch.a);
  const std::vector<bool> of_b = replace_in(operation.b, batch.b);
  std::uint64_t count = 0;
  for (std::size_t i = 0; i < batch.shape.results(); ++i) {
    const bool in_addend =
        operation.addend != nullptr &&
        replace_odd(declaration, *operation.addend, std::span(&batch.addends[i], 1));
    count += in_addend || of_a[batch.shape.a_row(i)] || of_b[batch.shape.b_row(i)];
  }
  return count;
}

void count_set_aside(std::uint64_t count, Tally& tally) {
  if (count == 0) return;
  tally.checked -= std::min(count, tally.checked - tally.wrong);
  tally.counters[kSetAside] += count;
}

}  // namespace mxconform
