// Picks among the versions of a function that Highway has compiled. Its own dispatch needs libhwy,
// which in 1.0 calibrates a timer as it loads: 3 ms in every process. Include after highway.h.
#pragma once

#include <type_traits>

#if HWY_ARCH_X86
namespace mxconform {

// A version that was not compiled is null.
template <class Function>
Function widest_supported(Function baseline, std::type_identity_t<Function> sse4,
                          std::type_identity_t<Function> avx2,
                          std::type_identity_t<Function> avx512) {
  const bool has_sse4 = __builtin_cpu_supports("sse4.2");
  const bool has_avx2 = has_sse4 && __builtin_cpu_supports("avx2") &&
                        __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2") &&
                        __builtin_cpu_supports("fma");
  const bool has_avx512 = has_avx2 && __builtin_cpu_supports("avx512f") &&
                          __builtin_cpu_supports("avx512vl") &&
                          __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
  if (has_avx512 && avx512 != nullptr) return avx512;
  if (has_avx2 && avx2 != nullptr) return avx2;
  return has_sse4 && sse4 != nullptr ? sse4 : baseline;
}

}  // namespace mxconform

#define MXCONFORM_WIDEST(function)                                            \
  widest_supported(&HWY_STATIC_DISPATCH(function), HWY_CHOOSE_SSE4(function), \
                   HWY_CHOOSE_AVX2(function), HWY_CHOOSE_AVX3(function))
#else
#define MXCONFORM_WIDEST(function) &HWY_STATIC_DISPATCH(function)
#endif
