// The AMD architectures that have these instructions, and the vectors that their builtins take.
#pragma once

#include <cstdint>

#include "device/offer.hpp"
#include "device/types.hpp"

namespace mxconform::device::hip {

// gfx942 converts FNUZ; the same opcodes on gfx950 convert OCP's FP8. All scaling is gfx950's.
enum class Architecture { kGfx942, kGfx950 };

#ifdef __gfx950__
inline constexpr bool kCompiledForGfx950 = true;
#else
inline constexpr bool kCompiledForGfx950 = false;
#endif

constexpr Engine only_on_gfx950(Architecture architecture) {
  return instruction_if(architecture == Architecture::kGfx950);
}

template <class T, unsigned kCount>
using Vector = T __attribute__((ext_vector_type(kCount)));

template <class To, class From>
__device__ To cast_bits(const From& from) {
  return __builtin_bit_cast(To, from);
}

void add_cvt_routes(Routes& routes, Architecture architecture);
void add_mfma_routes(Routes& routes, Architecture architecture);
void add_ck_routes(Routes& routes, Architecture architecture);

}  // namespace mxconform::device::hip
