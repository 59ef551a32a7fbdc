// Which instructions each NVIDIA architecture has (PTX ISA 9.1, the target notes of cvt and mma).
#pragma once

#include <string>

#include "device/offer.hpp"

namespace mxconform::device::cuda {

struct Architecture {
  int number;
  char suffix;  // 'a' or 'f', as in sm_100a; 0 for none

  std::string name() const {
    return "sm_" + std::to_string(number) + std::string(suffix != 0, suffix);
  }
};

enum class Feature {
  kFp8,               // cvt for E4M3 and E5M2, and mma.sync on them, which may be emulated
  kNativeFp8Mma,      // elsewhere the assembler widens to f16
  kWgmma,             //
  kNarrow,            // cvt for FP6, FP4 and E8M0
  kFromAny16Bits,     // cvt from bf16x2 to FP8, and from f16x2 and bf16x2 to FP6 and FP4
  kInt8,              // cvt for s2f6, which is MX's INT8
  kStochastic,        //
  kBlockScaledMma,    //
  kBlockScaledCublas  //
};

inline constexpr bool kHasPtx91 = __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1301;

__host__ __device__ constexpr bool has(Architecture architecture, Feature feature) {
  const int number = architecture.number;
  const bool specific = architecture.suffix == 'a';
  const bool narrow = number >= 100 && architecture.suffix != 0;
  switch (feature) {
    case Feature::kFp8:
      return number >= 89;
    case Feature::kNativeFp8Mma:
      return number == 89 || number >= 120;
    case Feature::kWgmma:
      return number == 90 && specific;
    case Feature::kNarrow:
      return narrow;
    case Feature::kFromAny16Bits:
      return narrow && kHasPtx91;
    case Feature::kInt8:
      return narrow && specific && kHasPtx91;
    case Feature::kStochastic:
      return (number == 100 || number == 103) && specific;
    case Feature::kBlockScaledMma:
      return narrow && number / 10 == 12;
    case Feature::kBlockScaledCublas:
      return number >= 100;
  }
  return false;
}

#if defined(__CUDA_ARCH_SPECIFIC__)
inline constexpr Architecture kCompiledFor{__CUDA_ARCH__ / 10, 'a'};
#elif defined(__CUDA_ARCH_FAMILY_SPECIFIC__)
inline constexpr Architecture kCompiledFor{__CUDA_ARCH__ / 10, 'f'};
#elif defined(__CUDA_ARCH__)
inline constexpr Architecture kCompiledFor{__CUDA_ARCH__ / 10, 0};
#else
inline constexpr Architecture kCompiledFor{0, 0};
#endif

// For device code: whether this pass of the compiler may use the feature.
template <Feature kFeature>
inline constexpr bool kCompiled = has(kCompiledFor, kFeature);

void add_cvt_routes(Routes& routes, Architecture architecture);
void add_intrinsic_routes(Routes& routes, Architecture architecture);
void add_mma_routes(Routes& routes, Architecture architecture);
void add_cublas_routes(Routes& routes, Architecture architecture);

}  // namespace mxconform::device::cuda
