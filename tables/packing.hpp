// Codes in the packed bytes of one row.
#pragma once

#include <span>

#include "spec/layout.hpp"

namespace mxconform {

inline Bits unpacked_code(Packing packing, std::span<const Bits> bytes, std::size_t i) {
  const std::size_t bit = bit_offset(packing, i);
  const Bits next = bit / 8 + 1 < bytes.size() ? bytes[bit / 8 + 1] : 0;
  return ((bytes[bit / 8] | next << 8) >> bit % 8) & ((Bits{1} << packed_bits(packing)) - 1);
}

// Its bits must still be zero.
inline void pack_code(Packing packing, std::span<Bits> bytes, std::size_t i, Bits code) {
  const std::size_t bit = bit_offset(packing, i);
  const Bits shifted = code << bit % 8;
  bytes[bit / 8] |= shifted & 0xff;
  if (shifted > 0xff) bytes[bit / 8 + 1] |= shifted >> 8;
}

}  // namespace mxconform
