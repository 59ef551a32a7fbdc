// The host paths of the CUDA Toolkit's FP8, FP6 and FP4 conversions.
//
// Each f32 operation costs a sweep of 2^32 inputs, so f32 gets every overflow mode and the pairs,
// but not every product of them. On the host, f32 to an element only widens and calls the f64 code.
#include <cuda_fp4.h>
#include <cuda_fp6.h>
#include <cuda_fp8.h>
#include <cuda_runtime_api.h>

#include <array>
#include <mxconform/adapter.hpp>
#include <string>
#include <utility>
#include <vector>

#include "../lanes.hpp"

namespace {

using namespace mxconform::lanes;
using mxconform::Library;

// Toolkits before 13.5 may know only some of the rounding modes.
constexpr bool kEveryRounding = CUDART_VERSION >= 13050;

constexpr std::array kOverflowModes = {std::pair{__NV_SATFINITE, "/sat"},
                                       std::pair{__NV_NOSAT, "/ovf"}};

void add_f32_encoding(Library& lib) {
  const auto add_fp8 = [&](const std::string& element, auto kind) {
    constexpr auto kSat = kFixed<__NV_SATFINITE>;
    add_function<__nv_cvt_float_to_fp8>(lib, kF32, element + "/sat", kSat, kind);
    add_function<__nv_cvt_float_to_fp8>(lib, kF32, element + "/ovf", kFixed<__NV_NOSAT>, kind);
    add_function<__nv_cvt_float2_to_fp8x2>(lib, kF32, element + "/sat:as=x2", kSat, kind);
  };
  add_fp8("e4m3", kFixed<__NV_E4M3>);
  add_fp8("e5m2", kFixed<__NV_E5M2>);

  constexpr auto kNearest = kFixed<cudaRoundNearest>;
  const auto add_fp6 = [&](const std::string& element, auto kind) {
    add_function<__nv_cvt_float_to_fp6>(lib, kF32, element + "/sat", kind, kNearest);
    add_function<__nv_cvt_float2_to_fp6x2>(lib, kF32, element + "/sat:as=x2", kind, kNearest);
  };
  add_fp6("e2m3", kFixed<__NV_E2M3>);
  add_fp6("e3m2", kFixed<__NV_E3M2>);
  add_function<__nv_cvt_float_to_fp4>(lib, kF32, "e2m1/sat", kFixed<__NV_E2M1>, kNearest);
  add_function<__nv_cvt_float2_to_fp4x2, 4>(lib, kF32, "e2m1/sat:as=x2", kFixed<__NV_E2M1>,
                                            kNearest);
}

void add_fp8_encoding(Library& lib, const std::string& element, __nv_fp8_interpretation_t kind) {
  for (const auto& [overflow, suffix] : kOverflowModes) {
    const std::string one = element + suffix;
    const std::string two = one + ":as=x2";
    add_function<__nv_cvt_double_to_fp8>(lib, kF64, one, overflow, kind);
    add_function<__nv_cvt_halfraw_to_fp8>(lib, kF16, one, overflow, kind);
    add_function<__nv_cvt_bfloat16raw_to_fp8>(lib, kBf16, one, overflow, kind);
    add_function<__nv_cvt_double2_to_fp8x2>(lib, kF64, two, overflow, kind);
    add_function<__nv_cvt_halfraw2_to_fp8x2>(lib, kF16, two, overflow, kind);
    add_function<__nv_cvt_bfloat16raw2_to_fp8x2>(lib, kBf16, two, overflow, kind);
  }
}

std::vector<std::pair<cudaRoundMode, const char*>> roundings() {
  if (!kEveryRounding) return {{cudaRoundNearest, ""}, {cudaRoundZero, ":round=toward-zero"}};
  return {{cudaRoundNearest, ""},
          {cudaRoundZero, ":round=toward-zero"},
          {cudaRoundPosInf, ":round=upward"},
          {cudaRoundMinInf, ":round=downward"}};
}

void add_fp6_encoding(Library& lib, const std::string& element, __nv_fp6_interpretation_t kind) {
  for (const auto& [rounding, option] : roundings()) {
    const std::string one = element + "/sat" + option;
    add_function<__nv_cvt_double_to_fp6>(lib, kF64, one, kind, rounding);
    add_function<__nv_cvt_halfraw_to_fp6>(lib, kF16, one, kind, rounding);
    add_function<__nv_cvt_bfloat16raw_to_fp6>(lib, kBf16, one, kind, rounding);
    add_function<__nv_cvt_double2_to_fp6x2>(lib, kF64, one + ":as=x2", kind, rounding);
    add_function<__nv_cvt_halfraw2_to_fp6x2>(lib, kF16, one + ":as=x2", kind, rounding);
    add_function<__nv_cvt_bfloat16raw2_to_fp6x2>(lib, kBf16, one + ":as=x2", kind, rounding);
  }
}

void add_fp4_encoding(Library& lib) {
  for (const auto& [rounding, option] : roundings()) {
    const std::string one = std::string("e2m1/sat") + option;
    add_function<__nv_cvt_double_to_fp4>(lib, kF64, one, __NV_E2M1, rounding);
    add_function<__nv_cvt_halfraw_to_fp4>(lib, kF16, one, __NV_E2M1, rounding);
    add_function<__nv_cvt_bfloat16raw_to_fp4>(lib, kBf16, one, __NV_E2M1, rounding);
    add_function<__nv_cvt_double2_to_fp4x2, 4>(lib, kF64, one + ":as=x2", __NV_E2M1, rounding);
    add_function<__nv_cvt_halfraw2_to_fp4x2, 4>(lib, kF16, one + ":as=x2", __NV_E2M1, rounding);
    add_function<__nv_cvt_bfloat16raw2_to_fp4x2, 4>(lib, kBf16, one + ":as=x2", __NV_E2M1,
                                                    rounding);
  }
}

void add_scale_encoding(Library& lib, cudaRoundMode rounding, const std::string& option) {
  for (const auto& [overflow, suffix] : kOverflowModes) {
    const std::string one = "e8m0" + (suffix + option);
    const std::string two = one + ":as=x2";
    add_function<__nv_cvt_double_to_e8m0>(lib, kF64, one, overflow, rounding);
    add_function<__nv_cvt_bfloat16raw_to_e8m0>(lib, kBf16, one, overflow, rounding);
    add_function<__nv_cvt_double2_to_e8m0x2>(lib, kF64, two, overflow, rounding);
    add_function<__nv_cvt_bfloat162raw_to_e8m0x2>(lib, kBf16, two, overflow, rounding);
    if (overflow == __NV_SATFINITE) {
      add_function<__nv_cvt_float_to_e8m0>(lib, kF32, one, overflow, rounding);
    } else if (rounding == cudaRoundPosInf) {
      add_function<__nv_cvt_float2_to_e8m0x2>(lib, kF32, two, overflow, rounding);
    }
  }
}

#if CUDART_VERSION >= 13050
void add_ue5m3_encoding(Library& lib) {
  for (const auto& [rounding, option] : roundings()) {
    for (const auto& [overflow, suffix] : kOverflowModes) {
      const std::string one = std::string("ue5m3") + suffix + option;
      const std::string two = one + ":as=x2";
      add_function<__nv_cvt_double_to_ue5m3>(lib, kF64, one, overflow, rounding);
      add_function<__nv_cvt_halfraw_to_ue5m3>(lib, kF16, one, overflow, rounding);
      add_function<__nv_cvt_bfloat16raw_to_ue5m3>(lib, kBf16, one, overflow, rounding);
      add_function<__nv_cvt_double2_to_ue5m3x2>(lib, kF64, two, overflow, rounding);
      add_function<__nv_cvt_half2raw_to_ue5m3x2>(lib, kF16, two, overflow, rounding);
      add_function<__nv_cvt_bfloat162raw_to_ue5m3x2>(lib, kBf16, two, overflow, rounding);
      // Each rounding narrows f32 to bf16 in its own way, and downward as toward zero does.
      if (overflow == __NV_SATFINITE && rounding != cudaRoundMinInf) {
        add_function<__nv_cvt_float_to_ue5m3>(lib, kF32, one, overflow, rounding);
      } else if (rounding == cudaRoundNearest) {
        add_function<__nv_cvt_float2_to_ue5m3x2>(lib, kF32, two, overflow, rounding);
      }
    }
  }
}
#endif

// The classes for one, two and four codes. Their constructors saturate.
template <class One, class Two, class Four, int kStride = 8>
void add_classes(Library& lib, const std::string& element, const std::string& rounding = "") {
  add_cast<One, double>(lib, element, kF64);
  add_cast<One, float>(lib, element, kF32);
  add_cast<One, __half>(lib, element, kF16);
  add_cast<One, __nv_bfloat16>(lib, element, kBf16);
  add_cast<Two, float2, kStride>(lib, element, kF32, ":as=x2");
  add_cast<Two, __half2, kStride>(lib, element, kF16, ":as=x2");
  if constexpr (requires(Two codes) { codes.operator __nv_bfloat162(); }) {
    add_cast<Two, __nv_bfloat162, kStride>(lib, element, kBf16, ":as=x2");
  }
  add_cast<Four, float4, kStride>(lib, element, kF32, ":as=x4");

  add_from_pairs<Four, __half2, kStride>(lib, kF16, element + "/sat" + rounding + ":as=x4");
  add_from_pairs<Four, __nv_bfloat162, kStride>(lib, kBf16, element + "/sat" + rounding + ":as=x4");
}

}  // namespace

MXCONFORM_ADAPTER(lib, "cuda-host", dotted({CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10})) {
  lib.fact("compiler", __VERSION__);
  add_f32_encoding(lib);
  add_fp8_encoding(lib, "e4m3", __NV_E4M3);
  add_fp8_encoding(lib, "e5m2", __NV_E5M2);
  add_fp6_encoding(lib, "e2m3", __NV_E2M3);
  add_fp6_encoding(lib, "e3m2", __NV_E3M2);
  add_fp4_encoding(lib);
  add_scale_encoding(lib, cudaRoundZero, ":round=toward-zero");
  add_scale_encoding(lib, cudaRoundPosInf, ":round=upward");
  if (kEveryRounding) add_scale_encoding(lib, cudaRoundNearest, ":round=nearest");

  add_classes<__nv_fp8_e4m3, __nv_fp8x2_e4m3, __nv_fp8x4_e4m3>(lib, "e4m3");
  add_classes<__nv_fp8_e5m2, __nv_fp8x2_e5m2, __nv_fp8x4_e5m2>(lib, "e5m2");
  add_classes<__nv_fp6_e2m3, __nv_fp6x2_e2m3, __nv_fp6x4_e2m3>(lib, "e2m3");
  add_classes<__nv_fp6_e3m2, __nv_fp6x2_e3m2, __nv_fp6x4_e3m2>(lib, "e3m2");
  add_classes<__nv_fp4_e2m1, __nv_fp4x2_e2m1, __nv_fp4x4_e2m1, 4>(lib, "e2m1");
  add_classes<__nv_fp8_e8m0, __nv_fp8x2_e8m0, __nv_fp8x4_e8m0>(lib, "e8m0", ":round=upward");
#if CUDART_VERSION >= 13050
  add_ue5m3_encoding(lib);
  add_classes<__nv_fp8_ue5m3, __nv_fp8x2_ue5m3, __nv_fp8x4_ue5m3>(lib, "ue5m3");
#endif
}
