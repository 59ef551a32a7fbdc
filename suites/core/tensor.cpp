#include "suites/core/tensor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

namespace mxconform {
namespace {

// Past the tiles of the scale layouts: 16, 32 and 128 rows; 2, 4 and 8 blocks.
constexpr Shape kShapes[] = {
    {1, 1},   {2, 1},     {1, 2},     {3, 3},    {2, 15},   {2, 17},   {1, 31},   {1, 32},
    {2, 32},  {2, 33},    {3, 47},    {2, 63},   {2, 64},   {5, 65},   {4, 96},   {7, 127},
    {8, 128}, {3, 129},   {17, 160},  {31, 33},  {33, 32},  {32, 256}, {33, 289}, {65, 96},
    {127, 5}, {128, 128}, {129, 161}, {257, 64}, {1, 4099}, {3, 1056}, {260, 288}};
// An own layout may pad, but not without bound.
constexpr std::size_t kMostScaleItems = std::size_t{1} << 26;

// Gives `action` the packing as a constant, so that its loop is compiled for that packing.
template <class Action>
void with_packing(Packing packing, Action action) {
  const auto attempt = [&]<Packing... kEach>() {
    ((packing == kEach ? action(std::integral_constant<Packing, kEach>()) : void()), ...);
  };
  attempt.template operator()<Packing::kLowFirst, Packing::kHighFirst, Packing::kSplit,
                              Packing::kSplit16, Packing::kDense>();
}

}  // namespace

std::size_t fit(std::size_t wanted, mxconform_extent accepted) {
  const std::size_t multiple = std::max<std::size_t>(accepted.multiple, 1);
  const std::size_t fitted = round_up(wanted, multiple);
  return accepted.most == 0 ? fitted : std::min(fitted, accepted.most / multiple * multiple);
}

Shape fit(Shape wanted, const mxconform_shapes& accepted) {
  return {fit(wanted.rows, accepted.rows), fit(wanted.length, accepted.length)};
}

std::vector<Shape> test_shapes(const mxconform_shapes& accepted, std::size_t most_elements) {
  std::set<Shape> shapes;
  for (const Shape shape : kShapes) {
    if (shape.size() <= most_elements) shapes.insert(fit(shape, accepted));
  }
  // Several tiles each way, however large the target's are.
  shapes.insert(fit({3 * fit(1, accepted.rows), 2 * fit(1, accepted.length)}, accepted));
  return {shapes.begin(), shapes.end()};
}

std::string excluded_shapes(const mxconform_shapes& accepted,
                            std::array<std::string_view, 3> names) {
  std::vector<std::string> excluded;
  for (const auto& [name, extent] : {std::pair(names[0], accepted.rows),
                                     {names[1], accepted.columns},
                                     {names[2], accepted.length}}) {
    if (name.empty()) continue;
    if (extent.multiple > 1)
      excluded.push_back(fmt::format("{} not a multiple of {}", name, extent.multiple));
    if (extent.most != 0) excluded.push_back(fmt::format("{} above {}", name, extent.most));
  }
  if (accepted.contiguous != 0) excluded.emplace_back("strides");
  if (accepted.alignment > 1)
    excluded.push_back(fmt::format("addresses not aligned to {} bytes", accepted.alignment));
  return fmt::to_string(fmt::join(excluded, "; "));
}

Placement plain_placement(const mxconform_shapes& accepted) {
  return {.alignment = accepted.alignment, .contiguous = accepted.contiguous != 0};
}

Placement awkward_placement(const mxconform_shapes& accepted, Random& random) {
  // A maximum skips NaN, so half of the padding is a large finite value in every format instead.
  Placement placement{.offset = random.below(8),
                      .alignment = accepted.alignment,
                      .padding = static_cast<std::uint8_t>(random.below(2) == 0 ? 0xff : 0x7b),
                      .contiguous = accepted.contiguous != 0};
  if (placement.contiguous) return placement;
  placement.row_padding = random.below(4) == 0 ? 0 : 1 + random.below(40);
  // An alignment is for vector loads along a row.
  if (accepted.alignment != 0) return placement;
  placement.column_step = random.below(4) == 0 ? 2 : 1;
  placement.column_major = random.below(4) == 0;
  return placement;
}

Buffer& add_tensor(Batch& batch, Direction direction, std::uint32_t type, Shape shape, int axis,
                   const Placement& placement) {
  const auto [rows, columns] =
      axis == 1 ? std::pair(shape.rows, shape.length) : std::pair(shape.length, shape.rows);
  return direction == Direction::kInput ? batch.add_input(type, rows, columns, placement)
                                        : batch.add_output(type, rows, columns, placement);
}

std::vector<std::uint8_t> pack_rows(Packing order, Shape shape,
                                    std::span<const std::uint8_t> codes) {
  const Shape packed{shape.rows, packed_bytes(order, shape.length)};
  // The spare byte lets the last code be stored as two bytes, like every other.
  std::vector<std::uint8_t> bytes(packed.size() + 1, 0xff);
  with_packing(order, [&, shape](auto packing) {
    constexpr unsigned kMask = (1U << packed_bits(packing)) - 1;
    for (std::size_t row = 0; row < shape.rows; ++row) {
      std::uint8_t* to = &bytes[row * packed.length];
      const std::uint8_t* from = &codes[row * shape.length];
      for (std::size_t i = 0; i < shape.length; ++i) {
        const std::size_t bit = bit_offset(packing, i);
        const unsigned zeros = (~from[i] & kMask) << bit % 8;
        to[bit / 8] ^= zeros;
        if (packing == Packing::kDense) to[bit / 8 + 1] ^= zeros >> 8;
      }
    }
  });
  bytes.pop_back();
  return bytes;
}

void unpack_rows(Packing order, Shape shape, std::span<const std::uint8_t> bytes,
                 std::span<std::uint8_t> codes) {
  const std::size_t row_bytes = bytes.size() / shape.rows;
  with_packing(order, [&, shape](auto packing) {
    constexpr unsigned kMask = (1U << packed_bits(packing)) - 1;
    // A group of 32 starts on a byte in every packing, and unrolls into constant shifts.
    constexpr std::size_t kGroup = 32;
    const auto code = [packing](const std::uint8_t* from, std::size_t i) {
      const std::size_t bit = bit_offset(packing, i);
      return ((from[bit / 8] | (bit % 8 + packed_bits(packing) > 8 ? from[bit / 8 + 1] << 8 : 0)) >>
              bit % 8) &
             kMask;
    };
    for (std::size_t row = 0; row < shape.rows; ++row) {
      const std::uint8_t* from = &bytes[row * row_bytes];
      std::uint8_t* to = &codes[row * shape.length];
      std::size_t left = shape.length;
      for (; left >= kGroup; left -= kGroup, to += kGroup, from += packed_bytes(packing, kGroup)) {
#pragma GCC unroll 32
        for (std::size_t i = 0; i < kGroup; ++i) to[i] = code(from, i);
      }
      for (std::size_t i = 0; i < left; ++i) to[i] = code(from, i);
    }
  });
}

OperandLayout::OperandLayout(const Operand& operand, Shape shape, Target& target)
    : operand_(operand), shape_(shape) {
  const ScaleLayout layout = operand.layout.scales;
  if (!operand.is_scaled() || layout == ScaleLayout::kLinear) return;
  const ScaleTable table = scale_table(operand, shape);
  scale_offsets_.reserve(table.rows * table.blocks);
  for (std::size_t row = 0; row < table.rows; ++row) {
    for (std::size_t block = 0; block < table.blocks; ++block) {
      scale_offsets_.push_back(layout == ScaleLayout::kOwn
                                   ? target.scale_offset(table, row, block)
                                   : scale_offset(layout, table, row, block));
    }
  }
  scale_items_ = padded_bytes(layout, table);
  if (layout != ScaleLayout::kOwn) return;

  std::vector<std::size_t> sorted = scale_offsets_;
  std::ranges::sort(sorted);
  if (sorted.back() >= kMostScaleItems || std::ranges::adjacent_find(sorted) != sorted.end()) {
    throw TargetError(fmt::format(
        "for {} x {} scales, its scale_offset repeats an offset or gives one of {} or more",
        table.rows, table.blocks, kMostScaleItems));
  }
  const ScaleTable tile = operand.layout.own_tile;
  scale_items_ = std::max(sorted.back() + 1,
                          round_up(table.rows, tile.rows) * round_up(table.blocks, tile.blocks));
}

Shape OperandLayout::scale_shape() const {
  const auto [rows, blocks] = scale_table(operand_, shape_);
  return {rows, blocks};
}

Buffer& OperandLayout::add_scales(Batch& batch, Direction direction,
                                  const Placement& placement) const {
  if (scale_offsets_.empty())
    return add_tensor(batch, direction, type_of(*operand_.block->scale), scale_shape(),
                      operand_.layout.axis, placement);
  return add_tensor(
      batch, direction, type_of(*operand_.block->scale), {scale_items_, 1}, 1,
      {.offset = placement.offset, .alignment = placement.alignment, .padding = placement.padding});
}

void OperandLayout::write_scales(Buffer& buffer, std::span<const std::uint32_t> scales) const {
  if (scale_offsets_.empty()) return buffer.write(scales, operand_.layout.axis == 0);
  for (std::size_t i = 0; i < scales.size(); ++i) buffer.set(scale_offsets_[i], 0, scales[i]);
}

void OperandLayout::read_scales(const Buffer& buffer, std::span<std::uint32_t> scales) const {
  if (scale_offsets_.empty() && buffer.rows() * buffer.columns() == scales.size())
    return buffer.read(scales, operand_.layout.axis == 0);
  // Read as linear, the buffer of another layout has padding left over.
  for (std::size_t i = 0; i < scales.size(); ++i) {
    const std::size_t offset = scale_offsets_.empty() ? i : scale_offsets_[i];
    scales[i] =
        operand_.has_wide_scale() ? buffer.get(offset) : buffer.data<std::uint8_t>()[offset];
  }
}

std::vector<std::size_t> OperandLayout::padding_offsets() const {
  std::vector<bool> holds_scale(scale_items_);
  for (const std::size_t offset : scale_offsets_) holds_scale[offset] = true;
  std::vector<std::size_t> offsets;
  for (std::size_t offset = 0; offset < scale_items_; ++offset) {
    if (!holds_scale[offset]) offsets.push_back(offset);
  }
  return offsets;
}

Buffer& OperandLayout::add_codes(Batch& batch, Direction direction,
                                 const Placement& placement) const {
  return add_tensor(batch, direction, MXCONFORM_U8,
                    {shape_.rows, packed_bytes(operand_.layout.packing, shape_.length)},
                    operand_.layout.axis, placement);
}

void OperandLayout::write_codes(Buffer& buffer, std::span<const std::uint8_t> codes) const {
  const bool transposed = operand_.layout.axis == 0;
  if (operand_.layout.packing == Packing::kBytes) return buffer.write(codes, transposed);
  buffer.write<std::uint8_t>(pack_rows(operand_.layout.packing, shape_, codes), transposed);
}

void OperandLayout::read_codes(const Buffer& buffer, std::span<std::uint8_t> codes) const {
  const bool transposed = operand_.layout.axis == 0;
  if (operand_.layout.packing == Packing::kBytes) return buffer.read(codes, transposed);
  std::vector<std::uint8_t> bytes(buffer.rows() * buffer.columns());
  buffer.read<std::uint8_t>(bytes, transposed);
  unpack_rows(operand_.layout.packing, shape_, bytes, codes);
}

}  // namespace mxconform
