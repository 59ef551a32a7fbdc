// The `cuda` target: NVIDIA's instructions, intrinsics and cuBLASLt, on the device.
#include <cctype>
#include <stdexcept>
#include <string>

#include "cuda/architecture.hpp"

namespace mxconform::device {
namespace cuda {

struct ReportArchitecture {
  Architecture* answer;
  __device__ void operator()(std::size_t /*thread*/) const {
    *answer = {kCompiledFor.number, kCompiledFor.suffix};
  }
};

// The code that the driver picked, which decides what runs in hardware.
Architecture loaded_architecture(const Device& gpu) {
  try {
    return ask<Architecture, ReportArchitecture>();
  } catch (const std::runtime_error& error) {
    throw std::runtime_error("this build cannot run on " + architecture_of(gpu.properties()) +
                             " (" + error.what() + "); see Building in docs/devices.md");
  }
}

}  // namespace cuda

Routes routes_for(const std::string& name) {
  const cuda::Architecture architecture{std::stoi(name.substr(sizeof "sm_" - 1)),
                                        std::isalpha(name.back()) != 0 ? name.back() : '\0'};
  Routes routes;
  cuda::add_cvt_routes(routes, architecture);
  cuda::add_intrinsic_routes(routes, architecture);
  cuda::add_mma_routes(routes, architecture);
  cuda::add_cublas_routes(routes, architecture);
  return routes;
}

}  // namespace mxconform::device

MXCONFORM_ADAPTER(lib, "cuda", mxconform::device::version_text(CUDART_VERSION)) {
  namespace device = mxconform::device;
  mxconform::Device gpu(lib);
  const std::string architecture = device::cuda::loaded_architecture(gpu).name();
  lib.fact("compiled-for", architecture);
  device::offer(gpu, device::routes_for(architecture), architecture);
}
