// The kernels register with the HIP runtime as soon as they load. So this loads the runtime first,
// and can say what is wrong on a machine that has none.
#include <dlfcn.h>
#include <mxconform/adapter.h>

#include <filesystem>
#include <string>

namespace {

const mxconform_adapter* unavailable(const std::string& remedy) {
  static const std::string reason = dlerror() + ("; " + remedy);
  static mxconform_adapter adapter{MXCONFORM_ABI_VERSION, "hip", "", reason.c_str()};
  return &adapter;
}

std::filesystem::path own_folder() {
  Dl_info info{};
  dladdr(reinterpret_cast<void*>(unavailable), &info);
  return std::filesystem::path(info.dli_fname).parent_path();
}

}  // namespace

extern "C" const mxconform_adapter* mxconform_entry(const mxconform_request* request) {
  if (dlopen("libamdhip64.so.7", RTLD_LAZY | RTLD_GLOBAL) == nullptr) {
    return unavailable("this target needs an AMD GPU, and ROCm 7 on the library path");
  }
  void* kernels = dlopen((own_folder() / "hip-kernels.so").c_str(), RTLD_LAZY);
  void* entry = kernels == nullptr ? nullptr : dlsym(kernels, "mxconform_entry");
  if (entry == nullptr) return unavailable("see Building in docs/devices.md");
  return reinterpret_cast<decltype(&mxconform_entry)>(entry)(request);
}
