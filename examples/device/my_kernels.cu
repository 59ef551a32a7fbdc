// A CUDA adapter for mxconform. Put your own code in place of these conversions, and name each
// operation after what it claims to do. The manual's devices.md says what else `gpu` takes.
#include <cuda_fp8.h>

#include <cstdint>
#include <mxconform/device.hpp>

__device__ std::uint8_t to_e4m3(float x) {
  return __nv_cvt_float_to_fp8(x, __NV_SATFINITE, __NV_E4M3);
}

__global__ void decode(const std::uint8_t* codes, float* values, std::size_t count) {
  const std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < count) values[i] = __half2float(__nv_cvt_fp8_to_halfraw(codes[i], __NV_E4M3));
}

MXCONFORM_ADAPTER(lib, "my-kernels", "1.0") {
  mxconform::Device gpu(lib);

  // The device tries this on all 2^32 floats.
  gpu.add("encode/f32/e4m3/sat", [] __device__(float x) -> std::uint8_t { return to_e4m3(x); });

  // One block for each thread.
  gpu.add("dequantize/e4m3/f32",
          [] __device__(std::uint8_t scale, const std::uint8_t* codes, float* values) {
            const float factor = __bfloat162float(__nv_cvt_e8m0_to_bf16raw(scale));
            for (int i = 0; i < 32; ++i) {
              values[i] = factor * __half2float(__nv_cvt_fp8_to_halfraw(codes[i], __NV_E4M3));
            }
          });

  // A kernel of your own: the operands are already in device memory.
  gpu.add_launcher("decode/e4m3/f32", [](const mxconform::Call& call) {
    decode<<<call.length / 256 + 1, 256>>>(mxconform::input<std::uint8_t>(call, 0).data(),
                                           mxconform::output<float>(call, 0).data(), call.length);
  });
}
