// For tests: what each matrix instruction finds in a lane's registers, in the terms of its
// vendor's manual. It runs from registers to matrices, and shares nothing with the lane maps.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

namespace mxconform::device::manual {

struct Cell {
  unsigned row;     // of B: its column
  unsigned column;  // k, a block, or a column of the results
};

struct Operand {
  unsigned items;       // in each lane
  unsigned item_bits;   // items lie side by side, little-endian
  unsigned code_shift;  // within an item
  std::function<std::optional<Cell>(unsigned lane, unsigned item)> element;
  std::function<std::optional<Cell>(unsigned lane, unsigned byte)> scale;
};

struct Instruction {
  unsigned m;
  unsigned n;
  unsigned k;
  Operand a;
  Operand b;
  std::function<Cell(unsigned lane, unsigned item)> result;
};

// PTX ISA 9.1, 9.7.14.5.10 and 9.7.14.5.11.
inline unsigned group_id(unsigned lane) { return lane >> 2; }
inline unsigned thread_in_group(unsigned lane) { return lane % 4; }

inline Cell mma_result(unsigned lane, unsigned i) {
  return {i < 2 ? group_id(lane) : group_id(lane) + 8, thread_in_group(lane) * 2 + (i & 1)};
}

inline Instruction m16n8k32(unsigned a_bits, unsigned b_bits) {
  const auto a = [](unsigned lane, unsigned i) {
    return Cell{i < 4 || (i >= 8 && i < 12) ? group_id(lane) : group_id(lane) + 8,
                thread_in_group(lane) * 4 + (i & 3) + (i < 8 ? 0 : 16)};
  };
  const auto b = [](unsigned lane, unsigned i) {
    return Cell{group_id(lane), thread_in_group(lane) * 4 + (i & 3) + (i < 4 ? 0 : 16)};
  };
  return {16,        8, 32, {16, 8, a_bits == 4 ? 2U : 0U, a}, {8, 8, b_bits == 4 ? 2U : 0U, b},
          mma_result};
}

inline Instruction m16n8k64() {
  const auto a = [](unsigned lane, unsigned i) {
    return Cell{i < 8 || (i >= 16 && i < 24) ? group_id(lane) : group_id(lane) + 8,
                thread_in_group(lane) * 8 + (i & 7) + (i < 16 ? 0 : 32)};
  };
  const auto b = [](unsigned lane, unsigned i) {
    return Cell{group_id(lane), thread_in_group(lane) * 8 + (i & 7) + (i < 8 ? 0 : 32)};
  };
  return {16, 8, 64, {32, 4, 0, a}, {16, 4, 0, b}, mma_result};
}

// PTX ISA 9.7.14.3. Which thread of a pair has which row is from CUTLASS's SFALayout.
inline Instruction block_scaled(Instruction mma, unsigned byte_id_a, unsigned thread_id_a,
                                unsigned byte_id_b, unsigned thread_id_b) {
  const unsigned vector = mma.k / 32;
  mma.a.scale = [=](unsigned lane, unsigned byte) -> std::optional<Cell> {
    const bool upper_pair = thread_in_group(lane) >= 2;
    if (upper_pair != (thread_id_a == 1) || byte - byte_id_a >= vector) return std::nullopt;
    return Cell{group_id(lane) + 8 * (lane & 1), byte - byte_id_a};
  };
  mma.b.scale = [=](unsigned lane, unsigned byte) -> std::optional<Cell> {
    if (thread_in_group(lane) != thread_id_b || byte - byte_id_b >= vector) return std::nullopt;
    return Cell{group_id(lane), byte - byte_id_b};
  };
  return mma;
}

// PTX ISA 9.7.15.5.1: four warps, one under another. B is K-major without swizzling,
// ((8,m),(T,2k)):((1T,SBO),(1,LBO)) with T = 16, and a lane stands for a word of shared memory.
inline Instruction m64n8k32(unsigned leading_byte_offset) {
  const auto by_warp = [](const auto& in_warp) {
    return [in_warp = std::function(in_warp)](unsigned lane, unsigned i) {
      const Cell cell = *std::optional<Cell>(in_warp(lane % 32, i));
      return Cell{cell.row + 16 * (lane / 32), cell.column};
    };
  };
  const auto b = [=](unsigned lane, unsigned i) -> std::optional<Cell> {
    const unsigned address = lane * 4 + i;
    const unsigned core_matrix = address / leading_byte_offset;
    const unsigned within = address % leading_byte_offset;
    if (core_matrix >= 2 || within >= 8 * 16) return std::nullopt;
    return Cell{within / 16, core_matrix * 16 + within % 16};
  };
  return {
      64, 8, 32, {16, 8, 0, by_warp(m16n8k32(8, 8).a.element)}, {4, 8, 0, b}, by_warp(mma_result)};
}

// CDNA4 ISA, the tables of 7.1.5.1 and 7.2.1, by row of 16 lanes.
inline Operand mfma_operand(unsigned size, unsigned bits, unsigned op_sel) {
  using ByRow = std::vector<unsigned>;
  const bool small = size == 16;
  const ByRow first_mn = small ? ByRow{0, 0, 0, 0} : ByRow{0, 16, 0, 16};
  const ByRow first_k = small ? ByRow{0, 32, 64, 96} : ByRow{0, 0, 32, 32};
  const ByRow fp8_v0 = small ? ByRow{0, 16, 32, 48} : ByRow{0, 0, 16, 16};
  const ByRow fp8_v4 = small ? ByRow{64, 80, 96, 112} : ByRow{32, 32, 48, 48};
  const auto element = [=](unsigned lane, unsigned i) {
    const unsigned row = lane / 16;
    const unsigned fp8_k = i < 16 ? fp8_v0[row] + i : fp8_v4[row] + i - 16;
    return Cell{first_mn[row] + lane % 16, bits == 8 ? fp8_k : first_k[row] + i};
  };
  const auto scale = [=](unsigned lane, unsigned byte) -> std::optional<Cell> {
    if (byte != op_sel) return std::nullopt;
    return Cell{first_mn[lane / 16] + lane % 16, first_k[lane / 16] / 32};
  };
  return {32, bits, 0, element, scale};
}

// CDNA4 ISA 7.1.4.2, with H = 4 and one block, solved for i.
inline Instruction mfma_scale(unsigned size, unsigned a_bits, unsigned b_bits, unsigned op_sel_a,
                              unsigned op_sel_b) {
  const auto result = [size](unsigned lane, unsigned item) {
    const unsigned m_i = 64 / size;
    return Cell{item % 4 + 4 * (lane / size) + 4 * m_i * (item / 4), lane % size};
  };
  return {size,
          size,
          size == 16 ? 128U : 64U,
          mfma_operand(size, a_bits, op_sel_a),
          mfma_operand(size, b_bits, op_sel_b),
          result};
}

}  // namespace mxconform::device::manual
