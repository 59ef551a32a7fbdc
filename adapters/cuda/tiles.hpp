// Lane maps of NVIDIA's matrix instructions (PTX ISA 9.1, 9.7.14.3, 9.7.14.5 and 9.7.15.5).
#pragma once

#include "device/tile.hpp"

namespace mxconform::device::cuda {

inline constexpr unsigned kWarp = 32;
inline constexpr unsigned kWarpgroup = 4 * kWarp;

// Which lanes and bytes supply the scales.
struct Selectors {
  unsigned byte_a;
  unsigned thread_a;
  unsigned byte_b;
  unsigned thread_b;
};

// How a code is stored: in `width` bits of a register, `shift` bits up.
struct Container {
  unsigned width;
  unsigned shift;
};

inline constexpr Container kByte{8, 0};

// A quad of lanes shares each row, and a warp takes 16 rows. Rows 8 to 15 use the odd registers.
inline Place place_in_a(Container container, unsigned row, unsigned k) {
  const unsigned bit = k * container.width;
  const unsigned word = bit / 128 * 2 + row % 16 / 8;
  return {row / 16 * kWarp + row % 8 * 4 + bit / 32 % 4, word * 32 + bit % 32 + container.shift};
}

inline Place place_in_b(Container container, unsigned row, unsigned k) {
  const unsigned bit = k * container.width;
  return {row * 4 + bit / 32 % 4, bit / 128 * 32 + bit % 32 + container.shift};
}

inline Place place_in_results(unsigned row, unsigned column) {
  return {row / 16 * kWarp + row % 8 * 4 + column / 2, row % 16 / 8 * 2 + column % 2};
}

// m16n8k32 for bytes, m16n8k64 for nibbles.
inline Tile mma_tile(Container a, Container b) {
  return {kWarp, 256 / a.width,
          Side{16, 4, [a](unsigned row, unsigned k) { return place_in_a(a, row, k); }, {}},
          Side{8, 2, [b](unsigned row, unsigned k) { return place_in_b(b, row, k); }, {}},
          place_in_results};
}

inline Tile with_scales(Tile tile, Selectors selectors) {
  tile.a.scale = [selectors](unsigned row, unsigned block) {
    return Place{row % 8 * 4 + selectors.thread_a * 2 + row / 8, (selectors.byte_a + block) * 8};
  };
  tile.b.scale = [selectors](unsigned row, unsigned block) {
    return Place{row * 4 + selectors.thread_b, (selectors.byte_b + block) * 8};
  };
  return tile;
}

// kind::mxf8f6f4 wants FP4 in the middle of a byte, and FP6 at the bottom.
inline Tile mxf8f6f4_tile(unsigned a_bits, unsigned b_bits, Selectors selectors) {
  const auto container = [](unsigned bits) { return Container{8, bits == 4 ? 2U : 0U}; };
  return with_scales(mma_tile(container(a_bits), container(b_bits)), selectors);
}

inline Tile mxf4_tile(Selectors selectors) {
  return with_scales(mma_tile({4, 0}, {4, 0}), selectors);
}

// wgmma reads B from shared memory: the first 16 bytes of each row, then this far on the rest.
inline constexpr unsigned kLeadingByteOffset = 128;

// m64n8k32. Lane i carries word i of B's image in shared memory.
inline Tile wgmma_tile() {
  const auto in_shared_memory = [](unsigned row, unsigned k) {
    const unsigned byte = k / 16 * kLeadingByteOffset + row * 16 + k % 16;
    return Place{byte / 4, byte % 4 * 8};
  };
  return {kWarpgroup, 32,
          Side{64, 4, [](unsigned row, unsigned k) { return place_in_a(kByte, row, k); }, {}},
          Side{8, 1, in_shared_memory, {}}, place_in_results};
}

}  // namespace mxconform::device::cuda
