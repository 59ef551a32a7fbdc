// The host paths of hip_fp8.h and hip_fp4.h. Each f32 operation costs a sweep of 2^32 inputs, so
// each header's f32 pair is offered for one format.
#include <hip/hip_fp4.h>
#include <hip/hip_fp8.h>
#include <hip/hip_version.h>

#include <mxconform/adapter.hpp>
#include <string>
#include <utility>

#include "classes.hpp"

namespace {

using namespace mxconform::lanes;
using mxconform::Library;

template <class One, class Two, class Four>
void add_fp8(Library& lib, const std::string& element) {
  constexpr __hip_fp8_interpretation_t kKind = One::__default_interpret;
  for (const auto& [overflow, suffix] :
       {std::pair{__HIP_SATFINITE, "/sat"}, std::pair{__HIP_NOSAT, "/ovf"}}) {
    const std::string one = element + suffix;
    const std::string two = one + ":as=x2";
    add_function<__hip_cvt_double_to_fp8>(lib, kF64, one, overflow, kKind);
    add_function<__hip_cvt_float_to_fp8>(lib, kF32, one, overflow, kKind);
    add_function<__hip_cvt_halfraw_to_fp8>(lib, kF16, one, overflow, kKind);
    add_function<__hip_cvt_bfloat16raw_to_fp8>(lib, kBf16, one, overflow, kKind);
    add_function<__hip_cvt_double2_to_fp8x2>(lib, kF64, two, overflow, kKind);
    add_function<__hip_cvt_halfraw2_to_fp8x2>(lib, kF16, two, overflow, kKind);
    add_function<__hip_cvt_bfloat16raw2_to_fp8x2>(lib, kBf16, two, overflow, kKind);
    if (kKind == __HIP_E4M3 && overflow == __HIP_SATFINITE) {
      add_function<__hip_cvt_float2_to_fp8x2>(lib, kF32, two, overflow, kKind);
    }
  }
  add_from_pairs<Four, __half2>(lib, kF16, element + "/sat:as=x4");
  add_from_pairs<Four, __hip_bfloat162>(lib, kBf16, element + "/sat:as=x4");

  add_cast<One, double>(lib, element, kF64);
  add_cast<One, float>(lib, element, kF32);
  add_cast<One, __half>(lib, element, kF16);
  add_cast<One, __hip_bfloat16>(lib, element, kBf16);
  add_cast<Two, float2>(lib, element, kF32, ":as=x2");
  add_cast<Two, __half2>(lib, element, kF16, ":as=x2");
  add_cast<Four, float4>(lib, element, kF32, ":as=x4");
}

// hip_fp4.h takes a rounding mode, and says that it ignores it.
void add_fp4(Library& lib) {
  const std::string one = "e2m1/sat";
  const std::string two = one + ":as=x2";
  add_function<__hip_cvt_double_to_fp4>(lib, kF64, one, __HIP_E2M1, hipRoundNearest);
  add_function<__hip_cvt_float_to_fp4>(lib, kF32, one, __HIP_E2M1, hipRoundNearest);
  add_function<__hip_cvt_halfraw_to_fp4>(lib, kF16, one, __HIP_E2M1, hipRoundNearest);
  add_function<__hip_cvt_bfloat16raw_to_fp4>(lib, kBf16, one, __HIP_E2M1, hipRoundNearest);
  add_function<__hip_cvt_double2_to_fp4x2, 4>(lib, kF64, two, __HIP_E2M1, hipRoundNearest);
  add_function<__hip_cvt_float2_to_fp4x2, 4>(lib, kF32, two, __HIP_E2M1, hipRoundNearest);
  add_function<__hip_cvt_halfraw2_to_fp4x2, 4>(lib, kF16, two, __HIP_E2M1, hipRoundNearest);
  add_function<__hip_cvt_bfloat16raw2_to_fp4x2, 4>(lib, kBf16, two, __HIP_E2M1, hipRoundNearest);
  mxconform::hip_host::add_narrow_classes<__hip_fp4_e2m1, __hip_fp4x2_e2m1, __hip_fp4x4_e2m1, 4>(
      lib, "e2m1");
}

}  // namespace

MXCONFORM_ADAPTER(lib, "hip-host",
                  dotted({HIP_VERSION_MAJOR, HIP_VERSION_MINOR, HIP_VERSION_PATCH})) {
  lib.fact("compiler", __VERSION__);
  add_fp8<__hip_fp8_e4m3, __hip_fp8x2_e4m3, __hip_fp8x4_e4m3>(lib, "e4m3");
  add_fp8<__hip_fp8_e5m2, __hip_fp8x2_e5m2, __hip_fp8x4_e5m2>(lib, "e5m2");
  add_fp8<__hip_fp8_e4m3_fnuz, __hip_fp8x2_e4m3_fnuz, __hip_fp8x4_e4m3_fnuz>(lib, "e4m3fnuz");
  add_fp8<__hip_fp8_e5m2_fnuz, __hip_fp8x2_e5m2_fnuz, __hip_fp8x4_e5m2_fnuz>(lib, "e5m2fnuz");
  mxconform::hip_host::add_fp6(lib);
  add_fp4(lib);
}
