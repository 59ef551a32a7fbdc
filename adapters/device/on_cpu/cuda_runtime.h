// For tests: as much of a CUDA runtime as the device headers use, with the CPU as its device.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <functional>

#define __host__
#define __device__
#define __global__
#define __launch_bounds__(threads)

enum cudaError_t { cudaSuccess, cudaErrorNoDevice, cudaErrorIllegalAddress };
enum cudaMemcpyKind { cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost };

struct dim3 {
  explicit dim3(unsigned x = 0) : x(x) {}
  unsigned x;
};

struct cudaDeviceProp {
  char name[32];
  struct {
    char bytes[16];
  } uuid;
  int major;
  int minor;
};

// What a test may set or read.
struct CpuDevice {
  int count = 1;
  int selected = -1;
  cudaError_t fault = cudaSuccess;
  std::function<bool(unsigned block)> loses_block;
};

inline CpuDevice cpu_device;
inline dim3 blockIdx;
inline dim3 threadIdx;

inline float __uint_as_float(unsigned bits) { return std::bit_cast<float>(bits); }

inline unsigned long long atomicAdd(unsigned long long* sum, unsigned long long term) {
  return (*sum += term) - term;
}

inline const char* cudaGetErrorString(cudaError_t error) {
  return error == cudaErrorNoDevice ? "no device" : "illegal address";
}

inline cudaError_t cudaGetDeviceCount(int* count) {
  *count = cpu_device.count;
  return *count == 0 ? cudaErrorNoDevice : cudaSuccess;
}

inline cudaError_t cudaSetDevice(int index) {
  cpu_device.selected = index;
  return cudaSuccess;
}

inline cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int /*index*/) {
  *properties = {"the CPU", {}, 0, 0};
  return cudaSuccess;
}

inline cudaError_t cudaDriverGetVersion(int* /*version*/) { return cudaSuccess; }
inline cudaError_t cudaRuntimeGetVersion(int* /*version*/) { return cudaSuccess; }
inline cudaError_t cudaGetLastError() { return cudaSuccess; }
inline cudaError_t cudaDeviceSynchronize() { return cpu_device.fault; }

// New memory is not zero, as on a device.
inline cudaError_t cudaMalloc(void** memory, std::size_t bytes) {
  constexpr std::size_t kAlignment = 256;
  *memory = std::aligned_alloc(kAlignment, (bytes / kAlignment + 1) * kAlignment);
  std::memset(*memory, 0xCD, bytes);
  return cudaSuccess;
}

inline cudaError_t cudaFree(void* memory) {
  std::free(memory);
  return cudaSuccess;
}

inline cudaError_t cudaMemset(void* memory, int byte, std::size_t bytes) {
  std::memset(memory, byte, bytes);
  return cudaSuccess;
}

inline cudaError_t cudaMemcpy(void* to, const void* from, std::size_t bytes,
                              cudaMemcpyKind /*kind*/) {
  if (bytes != 0) std::memcpy(to, from, bytes);
  return cpu_device.fault;
}

// Backwards, so that nothing can rely on the order of threads.
template <class Work>
cudaError_t cudaLaunchKernel(void (*kernel)(Work, std::size_t), dim3 grid, dim3 block,
                             void** arguments, std::size_t /*shared*/, void* /*stream*/) {
  for (blockIdx.x = grid.x; blockIdx.x-- > 0;) {
    if (cpu_device.loses_block && cpu_device.loses_block(blockIdx.x)) continue;
    for (threadIdx.x = block.x; threadIdx.x-- > 0;) {
      kernel(*static_cast<Work*>(arguments[0]), *static_cast<std::size_t*>(arguments[1]));
    }
  }
  return cudaSuccess;
}
