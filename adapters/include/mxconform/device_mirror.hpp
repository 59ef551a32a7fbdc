// Moves a call's operands to the device and back. C++17.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <vector>

#include "call.hpp"
#include "device_runtime.hpp"

namespace mxconform::device {

// Runs `action` on a copy of `call` whose operands are in device memory. Each operand's whole
// storage travels both ways and keeps its alignment, so guard bytes are tested there too.
inline void mirror(const Call& call, const std::function<void(const Call&)>& action) {
  struct Placed {
    void* storage;
    std::size_t bytes;
    std::size_t offset;
  };
  Call mirrored = call;
  std::vector<mxconform_tensor*> tensors;
  tensors.reserve(call.input_count + call.output_count);
  for (std::size_t i = 0; i < call.input_count; ++i) tensors.push_back(&mirrored.inputs[i]);
  for (std::size_t i = 0; i < call.output_count; ++i) tensors.push_back(&mirrored.outputs[i]);

  // One image of all operands, since a small transfer costs as much as a large one.
  std::vector<Placed> placed;
  std::size_t end = 0;
  for (const mxconform_tensor* tensor : tensors) {
    const auto address = reinterpret_cast<std::uintptr_t>(tensor->storage);
    const std::size_t offset = end + (address - end) % kAllocationAlignment;
    placed.push_back({tensor->storage, tensor->storage_bytes, offset});
    end = offset + tensor->storage_bytes;
  }
  static std::vector<std::byte> image;
  static Scratch scratch;
  image.resize(std::max(image.size(), end));
  auto* on_device = scratch.reserve<std::byte>(end);
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    mxconform_tensor& tensor = *tensors[i];
    std::memcpy(image.data() + placed[i].offset, tensor.storage, tensor.storage_bytes);
    const auto lead =
        static_cast<std::byte*>(tensor.data) - static_cast<std::byte*>(tensor.storage);
    tensor.storage = on_device + placed[i].offset;
    tensor.data = on_device + placed[i].offset + lead;
  }

  upload(on_device, image.data(), end);
  action(mirrored);
  check(MXCONFORM_RUNTIME(GetLastError)(), "GetLastError");
  check(MXCONFORM_RUNTIME(DeviceSynchronize)(), "DeviceSynchronize");
  download(image.data(), on_device, end);
  for (const Placed& operand : placed) {
    std::memcpy(operand.storage, image.data() + operand.offset, operand.bytes);
  }
}

}  // namespace mxconform::device
