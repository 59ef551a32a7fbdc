// The `hip` target: AMD's instructions and Composable Kernel's FP4 paths, on the device.
#include <stdexcept>
#include <string>

#include "hip/architecture.hpp"

namespace mxconform::device {

Routes routes_for(const std::string& name) {
  if (name != "gfx942" && name != "gfx950") {
    throw std::runtime_error("the device is " + name + "; this target needs gfx942 or gfx950");
  }
  const auto architecture =
      name == "gfx942" ? hip::Architecture::kGfx942 : hip::Architecture::kGfx950;
  Routes routes;
  hip::add_cvt_routes(routes, architecture);
  hip::add_mfma_routes(routes, architecture);
  hip::add_ck_routes(routes, architecture);
  return routes;
}

}  // namespace mxconform::device

MXCONFORM_ADAPTER(lib, "hip", mxconform::device::version_text(HIP_VERSION)) {
  namespace device = mxconform::device;
  mxconform::Device gpu(lib);
  // The name goes on to list features, as in gfx942:sramecc+:xnack-.
  const std::string name = device::architecture_of(gpu.properties());
  const std::string architecture = name.substr(0, name.find(':'));
  device::offer(gpu, device::routes_for(architecture), architecture);
}
