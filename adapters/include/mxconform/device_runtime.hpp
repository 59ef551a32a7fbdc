// All that differs between CUDA and HIP: calling the runtime and launching a kernel. C++17.
#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>

#ifdef __HIP__
#include <hip/hip_runtime.h>
#define MXCONFORM_RUNTIME(name) hip##name
#else
#include <cuda_runtime.h>
#define MXCONFORM_RUNTIME(name) cuda##name
#endif

// MXCONFORM_CHECKED(Memset, ...) calls cudaMemset or hipMemset, and throws if that fails.
#define MXCONFORM_CHECKED(name, ...) \
  ::mxconform::device::check(MXCONFORM_RUNTIME(name)(__VA_ARGS__), #name)

namespace mxconform::device {

#ifdef __HIP__
inline constexpr const char* kRuntimePrefix = "hip";
inline constexpr const char* kDriverVersionFile = "/sys/module/amdgpu/version";
using Properties = hipDeviceProp_t;
inline std::string architecture_of(const Properties& device) { return device.gcnArchName; }
inline std::string version_text(int version) {
  return std::to_string(version / 10'000'000) + "." + std::to_string(version / 100'000 % 100);
}
#else
inline constexpr const char* kRuntimePrefix = "cuda";
inline constexpr const char* kDriverVersionFile = "/sys/module/nvidia/version";
using Properties = cudaDeviceProp;
inline std::string architecture_of(const Properties& device) {
  return "sm_" + std::to_string(device.major) + std::to_string(device.minor);
}
inline std::string version_text(int version) {
  return std::to_string(version / 1000) + "." + std::to_string(version / 10 % 100);
}
#endif

inline std::string compiler() {
#ifdef __NVCC__
  return "nvcc " + std::to_string(__CUDACC_VER_MAJOR__) + "." +
         std::to_string(__CUDACC_VER_MINOR__) + "." + std::to_string(__CUDACC_VER_BUILD__);
#else
  return __VERSION__;
#endif
}

inline void check(MXCONFORM_RUNTIME(Error_t) status, const char* call) {
  if (status == MXCONFORM_RUNTIME(Success)) return;
  throw std::runtime_error(std::string(kRuntimePrefix) + call + ": " +
                           MXCONFORM_RUNTIME(GetErrorString)(status));
}

// The runtime's default stream orders these after every launch, and they report its faults.
inline void upload(void* to, const void* from, std::size_t bytes) {
  MXCONFORM_CHECKED(Memcpy, to, from, bytes, MXCONFORM_RUNTIME(MemcpyHostToDevice));
}
inline void download(void* to, const void* from, std::size_t bytes) {
  MXCONFORM_CHECKED(Memcpy, to, from, bytes, MXCONFORM_RUNTIME(MemcpyDeviceToHost));
}

inline constexpr std::size_t kAllocationAlignment = 256;

constexpr std::size_t divide_up(std::size_t count, std::size_t unit) {
  return (count + unit - 1) / unit;
}

// Device memory that only grows. It is left to the end of the process, where the runtime may have
// shut down before a destructor could free it.
class Scratch {
 public:
  // Earlier contents and addresses may be lost.
  template <class T>
  T* reserve(std::size_t count) {
    const std::size_t bytes = count * sizeof(T);
    if (bytes > bytes_) {
      if (memory_ != nullptr) MXCONFORM_CHECKED(Free, memory_);
      memory_ = nullptr;
      bytes_ = 0;
      MXCONFORM_CHECKED(Malloc, &memory_, 2 * bytes);
      bytes_ = 2 * bytes;
    }
    return static_cast<T*>(memory_);
  }

 private:
  void* memory_ = nullptr;
  std::size_t bytes_ = 0;
};

inline constexpr unsigned kThreadsPerBlock = 256;

template <unsigned kBlock, class Work>
// NOLINTNEXTLINE(performance-unnecessary-value-param): a kernel takes no references.
__global__ void __launch_bounds__(kBlock) each_thread(Work work, std::size_t threads) {
  const std::size_t thread = std::size_t{blockIdx.x} * kBlock + threadIdx.x;
  if (thread < threads) work(thread);
}

// Starts work(0) ... work(threads - 1) on the device.
template <unsigned kBlock = kThreadsPerBlock, class Work>
void launch(std::size_t threads, Work work) {
  if (threads == 0) return;
#ifdef __HIP__
  const auto* kernel = reinterpret_cast<const void*>(each_thread<kBlock, Work>);
#else
  auto* kernel = each_thread<kBlock, Work>;
#endif
  void* arguments[] = {&work, &threads};
  MXCONFORM_CHECKED(LaunchKernel, kernel, dim3(divide_up(threads, kBlock)), dim3(kBlock), arguments,
                    0, nullptr);
}

// What only the device pass of the compiler knows: `Question{answer}(0)` stores it.
template <class Answer, class Question>
Answer ask() {
  static Scratch scratch;
  auto* on_device = scratch.reserve<Answer>(1);
  launch(1, Question{on_device});
  Answer answer{};
  download(&answer, on_device, sizeof answer);
  return answer;
}

}  // namespace mxconform::device
