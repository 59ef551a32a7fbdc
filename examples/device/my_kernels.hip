// A HIP adapter for mxconform. Put your own code in place of these conversions, and name each
// operation after what it claims to do. The manual's devices.md says what else `gpu` takes.
#include <hip/hip_fp4.h>

#include <cstdint>
#include <mxconform/device.hpp>

MXCONFORM_ADAPTER(lib, "my-kernels", "1.0") {
  mxconform::Device gpu(lib);

  // The device tries this on all 2^32 floats.
  gpu.add("encode/f32/e2m1/sat", [] __device__(float x) -> std::uint8_t {
    return __hip_cvt_float_to_fp4(x, __HIP_E2M1, hipRoundNearest);
  });

  // A packed conversion takes and returns its lanes.
  gpu.add("encode/f32/e2m1/sat:as=x2", [] __device__(mxconform::Lanes<float, 2> x) {
    const unsigned pair = __hip_cvt_float2_to_fp4x2({x[0], x[1]}, __HIP_E2M1, hipRoundNearest);
    return mxconform::Lanes<std::uint8_t, 2>{{std::uint8_t(pair & 0xF), std::uint8_t(pair >> 4)}};
  });
}
