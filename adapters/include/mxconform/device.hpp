// Makes an adapter of CUDA or HIP code. It links nothing of mxconform. See docs/devices.md.
//
//   MXCONFORM_ADAPTER(lib, "my-kernels", "1.4") {
//     mxconform::Device gpu(lib);
//     gpu.add("encode/f32/e4m3/sat", [] __device__(float x) -> std::uint8_t { return to_e4m3(x);
//     });
//   }
#pragma once

#include <cstddef>
#include <cstdio>
#include <fstream>
#include <functional>
#include <stdexcept>
#include <string>
#include <utility>

#include "adapter.hpp"
#include "device_forms.hpp"
#include "device_mirror.hpp"
#include "device_runtime.hpp"
#include "device_sweep.hpp"

namespace mxconform {

class Device {
 public:
  // Selects the device that the run names and records it. With none, the target is unavailable.
  explicit Device(Library& library) : library_(library) {
    int count = 0;
    const auto status = MXCONFORM_RUNTIME(GetDeviceCount)(&count);
    if (status != MXCONFORM_RUNTIME(Success)) {
      throw std::runtime_error(std::string("no usable GPU (") + device::kRuntimePrefix +
                               "GetDeviceCount: " + MXCONFORM_RUNTIME(GetErrorString)(status) +
                               "); run this on a machine with a GPU and its driver");
    }
    library.set_device_count(count);
    if (library.device() >= static_cast<unsigned>(count)) {
      throw std::runtime_error("there is no device " + std::to_string(library.device()) +
                               "; this machine has " + std::to_string(count) + ", counted from 0");
    }
    const int index = static_cast<int>(library.device());
    MXCONFORM_CHECKED(SetDevice, index);
    MXCONFORM_CHECKED(GetDeviceProperties, &properties_, index);
    record_facts();
  }

  // `function` runs on the device, and takes a form in device_forms.hpp.
  template <class F>
  Offer& add(std::string operation, F function) {
    const device::Description form = device::description_of<F>();
    Offer& offer = add_form(std::move(operation), form,
                            [function](std::size_t threads, const device::Operands& operands) {
                              device::launch(threads, device::Apply<F>{function, operands});
                            });
    if constexpr (device::may_sweep<F>()) {
      const auto sweep = [function](mxconform_sweep& range) {
        device::find_steps(function, range);
      };
      if (form.sweeps) offer.sweep(sweep);
    }
    return offer;
  }

  // `launcher` runs on the host and starts kernels; its call's operands are in device memory.
  Offer& add_launcher(std::string operation, std::function<void(const Call&)> launcher) {
    constexpr std::size_t kBatch = std::size_t{1} << 20;
    const auto run = [launcher = std::move(launcher)](const Call& call) {
      device::mirror(call, launcher);
    };
    return library_.add(std::move(operation), run).batch(kBatch);
  }

  Library& library() const { return library_; }
  const device::Properties& properties() const { return properties_; }

 private:
  Offer& add_form(std::string operation, const device::Description& form,
                  std::function<void(std::size_t, const device::Operands&)> launch) {
    const auto launcher = [form, launch = std::move(launch)](const Call& call) {
      const device::Operands operands = device::operands_of(call, form);
      launch(device::divide_up(operands.rows, form.lanes), operands);
    };
    return add_launcher(std::move(operation), launcher).signature(form.signature());
  }

  std::string uuid() const {
    std::string text;
    for (const char byte : properties_.uuid.bytes) {
      char digits[3];
      std::snprintf(digits, sizeof digits, "%02x", static_cast<unsigned char>(byte));
      text += digits;
    }
    return text;
  }

  void record_facts() {
    int driver = 0;
    int runtime = 0;
    MXCONFORM_CHECKED(DriverGetVersion, &driver);
    MXCONFORM_CHECKED(RuntimeGetVersion, &runtime);
    std::string module;
    std::getline(std::ifstream(device::kDriverVersionFile), module);
    library_.fact("device", properties_.name);
    library_.fact("device-uuid", uuid());
    library_.fact("architecture", device::architecture_of(properties_));
    library_.fact("driver", device::version_text(driver) + (module.empty() ? "" : ", " + module));
    library_.fact("runtime", device::version_text(runtime));
    library_.fact("compiler", device::compiler());
  }

  Library& library_;
  device::Properties properties_{};
};

}  // namespace mxconform
