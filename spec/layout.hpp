// Where codes and scales lie in memory. MX prescribes no layout; these are the vendors'.
#pragma once

#include <cstddef>

#include "spec/format.hpp"
#include "spec/names.hpp"

namespace mxconform {

// GGUF splits each block in halves, so `split` means kSplit16 where a block has 16 elements.
enum class Packing { kBytes, kLowFirst, kHighFirst, kSplit, kDense, kSplit16 };
enum class ScaleLayout { kLinear, kCublas, kAiter, kAiter256, kZz, kNn, kOwn, kNone };

template <>
struct Names<Packing> {
  static constexpr std::string_view kValues[] = {"bytes", "low-first", "high-first", "split",
                                                 "dense"};
};
template <>
struct Names<ScaleLayout> {
  static constexpr std::string_view kValues[] = {"linear", "cublas", "aiter", "aiter-256",
                                                 "zz",     "nn",     "own",   "none"};
};

// A table of scales: one row for each row of elements, one column for each block of it.
struct ScaleTable {
  std::size_t rows;
  std::size_t blocks;
};

struct Layout {
  Packing packing = Packing::kBytes;
  ScaleLayout scales = ScaleLayout::kLinear;
  int axis = 1;
  ScaleTable own_tile{1, 1};  // to which an own scale layout pads its table
};

constexpr std::size_t divide_up(std::size_t count, std::size_t unit) {
  return (count + unit - 1) / unit;
}
constexpr std::size_t round_up(std::size_t count, std::size_t unit) {
  return divide_up(count, unit) * unit;
}

// The bits that one code takes.
constexpr int packed_bits(Packing packing) {
  return packing == Packing::kBytes ? 8 : packing == Packing::kDense ? 6 : 4;
}

constexpr bool can_pack(Packing packing, const Format& element) {
  return packing == Packing::kBytes || packed_bits(packing) == element.bits;
}

// The codes whose first half shares its bytes with the second; 1 if the packing splits nothing.
constexpr std::size_t split_length(Packing packing) {
  return packing == Packing::kSplit ? 32 : packing == Packing::kSplit16 ? 16 : 1;
}

// `packing` as it applies to blocks of this format, if any.
constexpr Packing packing_in(const BlockFormat* block, Packing packing) {
  const bool is_short = block != nullptr && block->length == split_length(Packing::kSplit16);
  return packing == Packing::kSplit && is_short ? Packing::kSplit16 : packing;
}

// The bytes that a row of `length` codes takes.
constexpr std::size_t packed_bytes(Packing packing, std::size_t length) {
  return divide_up(round_up(length, split_length(packing)) * packed_bits(packing), 8);
}

// Where code `i` starts in its row, read as a little-endian stream of bits.
constexpr std::size_t bit_offset(Packing packing, std::size_t i) {
  if (packing == Packing::kHighFirst) return (i ^ 1) * 4;
  if (const std::size_t half = split_length(packing) / 2; half > 0)
    return (i / (2 * half) * half + i % half) * 8 + i / half % 2 * 4;
  return i * packed_bits(packing);
}

constexpr ScaleTable padded(ScaleLayout layout, ScaleTable table) {
  switch (layout) {
    case ScaleLayout::kCublas:
      return {round_up(table.rows, 128), round_up(table.blocks, 4)};
    case ScaleLayout::kAiter:
      return {round_up(table.rows, 32), round_up(table.blocks, 8)};
    case ScaleLayout::kAiter256:
      return {round_up(table.rows, 256), round_up(table.blocks, 8)};
    case ScaleLayout::kZz:
    case ScaleLayout::kNn:
      return {round_up(table.rows, 16), round_up(table.blocks, 2)};
    default:
      return table;
  }
}

// Whether the layout's owner asks for zeros in the padding, which its GEMMs read.
constexpr bool wants_zero_padding(ScaleLayout layout) {
  return layout == ScaleLayout::kCublas || layout == ScaleLayout::kZz || layout == ScaleLayout::kNn;
}

constexpr std::size_t padded_bytes(ScaleLayout layout, ScaleTable table) {
  const ScaleTable whole = padded(layout, table);
  return whole.rows * whole.blocks;
}

// The byte that holds the scale of block `g` of row `r`.
constexpr std::size_t scale_offset(ScaleLayout layout, ScaleTable table, std::size_t r,
                                   std::size_t g) {
  const std::size_t blocks = padded(layout, table).blocks;
  switch (layout) {
    case ScaleLayout::kCublas:
      return (r / 128 * (blocks / 4) + g / 4) * 512 + r % 32 * 16 + r % 128 / 32 * 4 + g % 4;
    case ScaleLayout::kAiter:
    case ScaleLayout::kAiter256:
      return (r / 32 * (blocks / 8) + g / 8) * 256 + g % 4 * 64 + r % 16 * 4 + g % 8 / 4 * 2 +
             r % 32 / 16;
    case ScaleLayout::kZz:
    case ScaleLayout::kNn:  // ZZ for the right-hand operand, whose "rows" are its columns
      return (r / 16 * (blocks / 2) + g / 2) * 32 + r % 16 * 2 + g % 2;
    default:
      return r * blocks + g;
  }
}

}  // namespace mxconform
