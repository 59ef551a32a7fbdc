// Times the sweeps of the `cuda` target as the harness calls them, and the alternative: to copy
// every output to the host and compare there. It needs no library, so that it can travel.
#include <cuda_fp8.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <exception>
#include <mxconform/device_runtime.hpp>
#include <stdexcept>
#include <string>
#include <vector>

#include "mxconform/adapter.h"

namespace {

using mxconform::device::launch;

constexpr std::uint64_t kFloats = std::uint64_t{1} << 32;

// After one run to warm up.
template <class Action>
double median_milliseconds(int runs, Action action) {
  action();
  std::vector<double> times;
  for (int run = 0; run < runs; ++run) {
    const auto start = std::chrono::steady_clock::now();
    action();
    const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
    times.push_back(time.count());
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

std::size_t sweep_every_float(const mxconform_operation& operation, std::uint32_t scale) {
  static std::vector<mxconform_step> steps(4096);
  mxconform_sweep sweep{0, ~0U, scale, steps.size(), steps.data(), 0, 0};
  if (const char* error = operation.sweep(operation.context, &sweep)) {
    throw std::runtime_error(error);
  }
  if (sweep.converted != kFloats) throw std::runtime_error("the sweep was not complete");
  return sweep.step_count;
}

// The alternative at its best: inputs made on the device, wide stores, and pinned memory.
struct WriteCodes {
  std::uint32_t first;
  std::uint64_t* codes;

  __device__ void operator()(std::size_t thread) const {
    std::uint64_t eight = 0;
    for (unsigned i = 0; i < 8; ++i) {
      const float x = __uint_as_float(first + thread * 8 + i);
      eight |= std::uint64_t{__nv_cvt_float_to_fp8(x, __NV_SATFINITE, __NV_E4M3)} << 8 * i;
    }
    codes[thread] = eight;
  }
};

class CopyBack {
 public:
  CopyBack() { MXCONFORM_CHECKED(MallocHost, &codes_, kChunk); }

  // Returns how many pages hold a step, if asked to look.
  std::size_t run(bool compare) {
    std::size_t uneven = 0;
    auto* on_device = scratch_.reserve<std::uint64_t>(kChunk / 8);
    for (std::uint64_t first = 0; first < kFloats; first += kChunk) {
      launch(kChunk / 8, WriteCodes{static_cast<std::uint32_t>(first), on_device});
      mxconform::device::download(codes_, on_device, kChunk);
      for (std::size_t page = 0; compare && page < kChunk; page += kPage) {
        uneven += std::memcmp(codes_ + page, codes_ + page + 1, kPage - 1) != 0;
      }
    }
    return uneven;
  }

 private:
  static constexpr std::size_t kChunk = std::size_t{64} << 20;
  static constexpr std::size_t kPage = 4096;
  mxconform::device::Scratch scratch_;
  std::uint8_t* codes_ = nullptr;
};

void measure(const mxconform_adapter& adapter) {
  if (adapter.unavailable != nullptr) throw std::runtime_error(adapter.unavailable);
  for (std::size_t i = 0; i < adapter.fact_count; ++i) {
    std::printf("%s: %s\n", adapter.facts[i].key, adapter.facts[i].value);
  }
  for (std::size_t i = 0; i < adapter.operation_count; ++i) {
    const mxconform_operation& operation = adapter.operations[i];
    if (operation.sweep == nullptr) continue;
    const bool scaled = std::string(operation.name).rfind("scaled-encode", 0) == 0;
    std::size_t steps = 0;
    const double time = median_milliseconds(scaled ? 1 : 9, [&] {
      steps = 0;
      for (std::uint32_t scale = 0; scale < (scaled ? 256 : 1); ++scale) {
        steps += sweep_every_float(operation, scale);
      }
    });
    std::printf("%9.2f ms  2^%d inputs  %5zu steps  %s  %s\n", time, scaled ? 40 : 32, steps,
                operation.engine, operation.name);
  }
  CopyBack copy_back;
  std::printf("%9.2f ms  2^32 outputs copied back\n",
              median_milliseconds(5, [&] { copy_back.run(false); }));
  std::size_t uneven = 0;
  const double time = median_milliseconds(5, [&] { uneven = copy_back.run(true); });
  std::printf("%9.2f ms  2^32 outputs copied back and compared (%zu pages with a step)\n", time,
              uneven);
}

}  // namespace

int main() {
  try {
    const mxconform_request request{MXCONFORM_ABI_VERSION, 0, "", 0, nullptr};
    measure(*mxconform_entry(&request));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 3;
  }
}
