// HIP's classes for one, two and four FP6 or FP4 codes, which all have the same conversions.
#pragma once

#include <hip/hip_bf16.h>
#include <hip/hip_fp16.h>

#include <string>

#include "../lanes.hpp"

namespace mxconform::hip_host {

template <class One, class Two, class Four, int kStride>
void add_narrow_classes(Library& lib, const std::string& element) {
  using namespace lanes;
  add_cast<One, double>(lib, element, kF64);
  add_cast<One, float>(lib, element, kF32);
  add_cast<One, __half_raw>(lib, element, kF16);
  add_cast<One, __hip_bfloat16_raw>(lib, element, kBf16);
  add_cast<Two, double2, kStride>(lib, element, kF64, ":as=x2");
  add_cast<Two, float2, kStride>(lib, element, kF32, ":as=x2");
  add_cast<Two, __half2_raw, kStride>(lib, element, kF16, ":as=x2");
  add_cast<Two, __hip_bfloat162_raw, kStride>(lib, element, kBf16, ":as=x2");
  add_cast<Four, float4, kStride>(lib, element, kF32, ":as=x4");
  add_from_pairs<Four, __half2, kStride>(lib, kF16, element + "/sat:as=x4");
  add_from_pairs<Four, __hip_bfloat162, kStride>(lib, kBf16, element + "/sat:as=x4");
}

void add_fp6(Library& lib);

}  // namespace mxconform::hip_host
