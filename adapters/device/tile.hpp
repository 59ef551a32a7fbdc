// Lays the operands of a dot product or GEMM out as the registers of a matrix instruction. This
// runs on the host, so that a kernel holds little but the instruction.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <mxconform/call.hpp>
#include <vector>

namespace mxconform::device {

// `at` is a bit of the lane's operand registers, or the index of a result register.
struct Place {
  unsigned lane;
  unsigned at;
};

using LaneMap = std::function<Place(unsigned row, unsigned column)>;

// A or B. B's columns count as its rows.
struct Side {
  unsigned rows;
  unsigned words;
  LaneMap element;  // (row, k)
  LaneMap scale;    // (row, block) to a bit of the scale register; empty if unscaled
};

// What one instruction multiplies.
struct Tile {
  unsigned lanes;
  unsigned depth;
  Side a;
  Side b;
  LaneMap result;  // (row of A, row of B)

  unsigned results_per_lane() const { return a.rows * b.rows / lanes; }
};

enum class Product { kDot, kGemm };

// Which band of A's rows meets which band of B's.
struct Bands {
  std::uint32_t a;
  std::uint32_t b;
};

struct Registers {
  std::size_t steps;  // instructions along K
  // [band][step][lane]: the operand's words, then the scale register.
  std::vector<std::uint32_t> a;
  std::vector<std::uint32_t> b;
  std::vector<Bands> tiles;
  std::vector<float> results;  // [tile][lane][register]; c on the way in
};

// Pads with zeros under unit scales. Scale bytes that the instruction must not read hold NaN.
Registers pack(const Tile& tile, Product product, const Call& call);
void unpack(const Tile& tile, Product product, const Registers& registers, const Call& call);

}  // namespace mxconform::device
