// For tests: passes another target's encode/f32 operations through the device sweep, on the CPU.
// SWEPT_TARGET is its library, SWEPT_VARIANT its variant; the inputs in SWEPT_WRONG get a wrong
// code.
#include <dlfcn.h>

#include <bit>
#include <cstdlib>
#include <memory>
#include <mxconform/device.hpp>
#include <set>
#include <sstream>
#include <string_view>
#include <vector>

#include "device/on_cpu/host_tensor.hpp"

namespace mxconform::device {
namespace {

constexpr unsigned kLanes = 32;

const char* setting(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

// A call for every 32 values would take too long, so this converts a page of neighbours at once.
class Pages {
 public:
  explicit Pages(const mxconform_operation& operation) : operation_(operation) {
    std::istringstream list(setting("SWEPT_WRONG"));
    for (std::uint32_t input = 0; list >> input;) wrong_.insert(input);
  }

  const std::uint8_t* codes_from(std::uint32_t first) {
    if (codes_.empty() || first - start_ > kSize - kLanes) {
      start_ = first;
      codes_.resize(kSize);
      float* values = values_.data();
      for (std::uint32_t i = 0; i < kSize; ++i) values[i] = std::bit_cast<float>(first + i);
      const Call call = call_with(kSize, {column_in(values_)}, {column_in(codes_)});
      if (const char* error = operation_.run(operation_.context, &call)) {
        throw std::runtime_error(error);
      }
      for (const std::uint32_t input : wrong_) {
        if (input - first < kSize) codes_[input - first] ^= 1;
      }
    }
    return &codes_[first - start_];
  }

 private:
  static constexpr std::uint32_t kSize = 4096;
  const mxconform_operation& operation_;
  std::set<std::uint32_t> wrong_;
  std::vector<float> values_ = std::vector<float>(kSize);
  std::vector<std::uint8_t> codes_;
  std::uint32_t start_ = 0;
};

void add_swept(Device& gpu, const mxconform_operation& operation) {
  const auto forward = [&operation](const Call& call) {
    if (const char* error = operation.run(operation.context, &call))
      throw std::runtime_error(error);
  };
  const auto in_order = [pages = std::make_shared<Pages>(operation)](Lanes<float, kLanes> values) {
    Lanes<std::uint8_t, kLanes> codes{};
    std::memcpy(&codes, pages->codes_from(std::bit_cast<std::uint32_t>(values[0])), kLanes);
    return codes;
  };
  gpu.add_launcher(operation.name, forward).sweep([in_order](mxconform_sweep& range) {
    find_steps(in_order, range);
  });
}

}  // namespace
}  // namespace mxconform::device

MXCONFORM_ADAPTER(lib, "swept", "1") {
  using namespace mxconform::device;
  void* library = dlopen(setting("SWEPT_TARGET"), RTLD_NOW);
  if (library == nullptr) throw std::runtime_error(dlerror());
  const mxconform_request request{MXCONFORM_ABI_VERSION, 0, setting("SWEPT_VARIANT")};
  const mxconform_adapter& target =
      *reinterpret_cast<decltype(&mxconform_entry)>(dlsym(library, "mxconform_entry"))(&request);
  cpu_device.count = 2;
  mxconform::Device gpu(lib);
  for (std::size_t i = 0; i < target.operation_count; ++i) {
    const std::string_view name = target.operations[i].name;
    if (name.starts_with("encode/f32/") && name.find(':') == std::string_view::npos) {
      add_swept(gpu, target.operations[i]);
    }
  }
}
