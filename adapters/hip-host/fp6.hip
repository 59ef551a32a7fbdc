// The host paths of hip_fp6.h. It takes a rounding mode, and says that it ignores it.
#include <hip/hip_fp6.h>

#include <string>

#include "classes.hpp"

namespace mxconform::hip_host {
namespace {

using namespace lanes;

// Alone among its kin, this class declares its pairs as (high, low).
struct FourE3m2 : __hip_fp6x4_e3m2 {
  FourE3m2() = default;
  template <class Pair>
  FourE3m2(Pair low, Pair high) : __hip_fp6x4_e3m2(high, low) {}
};

void add_encoding(Library& lib, const std::string& element, __hip_fp6_interpretation_t kind) {
  const std::string one = element + "/sat";
  const std::string two = one + ":as=x2";
  add_function<__hip_cvt_double_to_fp6>(lib, kF64, one, kind, hipRoundNearest);
  add_function<__hip_cvt_float_to_fp6>(lib, kF32, one, kind, hipRoundNearest);
  add_function<__hip_cvt_halfraw_to_fp6>(lib, kF16, one, kind, hipRoundNearest);
  add_function<__hip_cvt_bfloat16raw_to_fp6>(lib, kBf16, one, kind, hipRoundNearest);
  add_function<__hip_cvt_double2_to_fp6x2>(lib, kF64, two, kind, hipRoundNearest);
  add_function<__hip_cvt_halfraw2_to_fp6x2>(lib, kF16, two, kind, hipRoundNearest);
  add_function<__hip_cvt_bfloat16raw2_to_fp6x2>(lib, kBf16, two, kind, hipRoundNearest);
  if (kind == __HIP_E2M3) {
    add_function<__hip_cvt_float2_to_fp6x2>(lib, kF32, two, kind, hipRoundNearest);
  }
}

}  // namespace

void add_fp6(Library& lib) {
  add_encoding(lib, "e2m3", __HIP_E2M3);
  add_encoding(lib, "e3m2", __HIP_E3M2);
  add_narrow_classes<__hip_fp6_e2m3, __hip_fp6x2_e2m3, __hip_fp6x4_e2m3, 8>(lib, "e2m3");
  add_narrow_classes<__hip_fp6_e3m2, __hip_fp6x2_e3m2, FourE3m2, 8>(lib, "e3m2");
}

}  // namespace mxconform::hip_host
