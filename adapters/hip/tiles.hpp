// Lane maps of CDNA4's block-scaled matrix instructions (CDNA4 ISA, 7.1.4, 7.1.5.1 and 7.2.1).
#pragma once

#include "device/tile.hpp"

namespace mxconform::device::hip {

inline constexpr unsigned kWave = 64;
inline constexpr unsigned kOperandWords = 8;

// `size` is 16 for 16x16x128 and 32 for 32x32x64.
constexpr unsigned depth_of(unsigned size) { return 32 * kWave / size; }

// A lane holds 32 neighbouring FP6 or FP4 codes, but 16 FP8 codes from each half of K.
inline Side mfma_side(unsigned size, unsigned bits, unsigned scale_byte) {
  const auto element = [=](unsigned row, unsigned k) {
    if (bits < 8) return Place{k / 32 * size + row, k % 32 * bits};
    const unsigned half = depth_of(size) / 2;
    return Place{k % half / 16 * size + row, (k / half * 16 + k % 16) * 8};
  };
  const auto scale = [=](unsigned row, unsigned block) {
    return Place{block * size + row, scale_byte * 8};
  };
  return {size, kOperandWords, element, scale};
}

inline Tile mfma_scale_tile(unsigned size, unsigned a_bits, unsigned b_bits, unsigned a_scale_byte,
                            unsigned b_scale_byte) {
  const auto result = [size](unsigned row, unsigned column) {
    const unsigned groups = kWave / size;
    return Place{row / 4 % groups * size + column, row / 4 / groups * 4 + row % 4};
  };
  return {kWave, depth_of(size), mfma_side(size, a_bits, a_scale_byte),
          mfma_side(size, b_bits, b_scale_byte), result};
}

}  // namespace mxconform::device::hip
