// Moves tensors between their logical form, row by row with one code a byte, and a call's buffers.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "suites/core/case.hpp"
#include "suites/core/random.hpp"

namespace mxconform {

// `length` runs along the blocks, whichever axis that is in memory.
struct Shape {
  std::size_t rows;
  std::size_t length;

  std::size_t size() const { return rows * length; }
  auto operator<=>(const Shape&) const = default;
};

// The least accepted extent at or above `wanted`, or else the largest accepted.
std::size_t fit(std::size_t wanted, mxconform_extent accepted);
Shape fit(Shape wanted, const mxconform_shapes& accepted);

// Shapes round every size at which code or a layout changes course, fitted to the declaration.
std::vector<Shape> test_shapes(const mxconform_shapes& accepted,
                               std::size_t most_elements = ~std::size_t{0});
// What the declaration keeps out of them; empty if nothing. The names are of rows, columns and
// length.
std::string excluded_shapes(const mxconform_shapes& accepted,
                            std::array<std::string_view, 3> names = {"row counts", "", "lengths"});

// As dense as the declaration allows.
Placement plain_placement(const mxconform_shapes& accepted);

// Offsets, padded rows, steps between columns and column-major order, as far as they are accepted.
Placement awkward_placement(const mxconform_shapes& accepted, Random& random);

enum class Direction { kInput, kOutput };

// A buffer of `shape`, transposed if the blocks run down the columns.
Buffer& add_tensor(Batch& batch, Direction direction, std::uint32_t type, Shape shape, int axis,
                   const Placement& placement);

// For any packing but kBytes. Unused bits are ones. In `bytes`, a row may have room to spare.
std::vector<std::uint8_t> pack_rows(Packing order, Shape shape,
                                    std::span<const std::uint8_t> codes);
void unpack_rows(Packing order, Shape shape, std::span<const std::uint8_t> bytes,
                 std::span<std::uint8_t> codes);

// Of a scaled operand.
inline ScaleTable scale_table(const Operand& operand, Shape shape) {
  return {divide_up(shape.rows, operand.block->rows),
          divide_up(shape.length, operand.block->length)};
}

// The scales and the codes of one operand, in one layout.
class OperandLayout {
 public:
  // `target` is asked for the offsets of its own scale layout. Throws TargetError if they overlap.
  OperandLayout(const Operand& operand, Shape shape, Target& target);

  // Scales: as scale_table.
  Shape scale_shape() const;
  Buffer& add_scales(Batch& batch, Direction direction, const Placement& placement) const;
  void write_scales(Buffer& buffer, std::span<const std::uint32_t> scales) const;
  void read_scales(const Buffer& buffer, std::span<std::uint32_t> scales) const;
  // The items of a tiled table that hold no scale, in ascending order.
  std::vector<std::size_t> padding_offsets() const;

  // Codes: rows x length. Unused bits of an input are ones.
  Buffer& add_codes(Batch& batch, Direction direction, const Placement& placement) const;
  void write_codes(Buffer& buffer, std::span<const std::uint8_t> codes) const;
  void read_codes(const Buffer& buffer, std::span<std::uint8_t> codes) const;

 private:
  Operand operand_;
  Shape shape_;
  std::vector<std::size_t> scale_offsets_;  // unless the layout is linear
  std::size_t scale_items_ = 0;
};

}  // namespace mxconform
