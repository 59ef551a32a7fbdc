// The codes in a lane's registers, lowest first.
#pragma once

#include <cstdint>
#include <mxconform/device_runtime.hpp>

namespace mxconform::device::hip {

// Fills the parts of a register that are not selected, so that a wrong selection shows.
inline constexpr std::uint32_t kUnselected = 0x5A5A5A5A;

template <unsigned kBits, unsigned kWords>
struct Packed {
  static constexpr std::uint32_t kMask = (1U << kBits) - 1;
  std::uint32_t words[kWords];

  __device__ static Packed unselected() {
    Packed packed;
    for (std::uint32_t& word : packed.words) word = kUnselected;
    return packed;
  }

  __device__ std::uint8_t code(unsigned index) const {
    const unsigned word = index * kBits / 32;
    const unsigned shift = index * kBits % 32;
    const std::uint32_t above = shift + kBits > 32 ? words[word + 1] << (32 - shift) : 0;
    return (words[word] >> shift | above) & kMask;
  }

  __device__ void set(unsigned index, std::uint32_t code) {
    const unsigned word = index * kBits / 32;
    const unsigned shift = index * kBits % 32;
    words[word] = (words[word] & ~(kMask << shift)) | code << shift;
    if (shift + kBits <= 32) return;
    words[word + 1] = (words[word + 1] & ~(kMask >> (32 - shift))) | code >> (32 - shift);
  }
};

}  // namespace mxconform::device::hip
