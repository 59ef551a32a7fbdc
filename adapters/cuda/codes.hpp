// How NVIDIA packs the codes of a conversion, and which feature converts each element.
#pragma once

#include <cstdint>
#include <type_traits>

#include "cuda/architecture.hpp"
#include "device/types.hpp"

namespace mxconform::device::cuda {

// FP6 codes take a byte each. The whole byte is returned, so that its padding is judged too.
template <class Element>
inline constexpr unsigned kWidth = Element::kBits == 4 ? 4 : 8;

template <class Element>
__device__ std::uint8_t code_at(std::uint32_t packed, unsigned position) {
  return packed >> (position * kWidth<Element>)&((1U << kWidth<Element>)-1);
}

template <class Element>
inline constexpr bool kIsFp8 = std::is_same_v<Element, E4m3> || std::is_same_v<Element, E5m2>;

template <class Element>
inline constexpr Feature kFeatureOf = kIsFp8<Element>                 ? Feature::kFp8
                                      : std::is_same_v<Element, Int8> ? Feature::kInt8
                                                                      : Feature::kNarrow;

}  // namespace mxconform::device::cuda
