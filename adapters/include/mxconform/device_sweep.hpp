// The device converts a range of floats in order and reports only where the output changes. It is
// never told the right answers: the host judges the steps. C++17.
#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>

#include "adapter.h"
#include "device_forms.hpp"
#include "device_runtime.hpp"

namespace mxconform::device {

// Each thread takes one run of neighbouring inputs.
inline constexpr std::size_t kShortestRun = 64;
inline constexpr std::size_t kMostRuns = std::size_t{1} << 20;

constexpr std::uint32_t run_length_for(std::uint64_t inputs) {
  return divide_up(inputs, kMostRuns * kShortestRun) * kShortestRun;
}

struct Run {
  std::uint16_t converted;
  std::uint8_t first_code;
  std::uint8_t last_code;
};
static_assert(run_length_for(std::uint64_t{1} << 32) <= UINT16_MAX);

struct Tally {
  unsigned long long converted;
  unsigned long long steps;
};

struct Sweep {
  std::uint32_t first;
  std::uint32_t scale;
  std::uint32_t run_length;
  std::uint64_t inputs;
  std::size_t run_count;
  std::size_t capacity;
  Tally* tally;
  Run* runs;
  mxconform_step* steps;

  __device__ std::uint32_t start_of(std::size_t run) const { return first + run * run_length; }

  // False once there are too many steps.
  __device__ bool record(std::uint32_t input, std::uint32_t code) const {
    const unsigned long long slot = atomicAdd(&tally->steps, 1ULL);
    if (slot >= capacity) return false;
    steps[slot] = {input, code};
    return true;
  }
};

// Records the steps inside each run. Between steps the loop touches no memory.
template <class F>
struct FindSteps {
  F function;
  Sweep sweep;

  __device__ void operator()(std::size_t run) const {
    if constexpr (FormOf<F>::kSweeps) find<FormOf<F>>(run);
  }

  template <class Form>
  __device__ void find(std::size_t run) const {
    constexpr std::uint32_t kNoCode = 0x100;
    const std::uint32_t start = sweep.start_of(run);
    const std::uint64_t left = sweep.inputs - run * sweep.run_length;
    const std::uint32_t length = left < sweep.run_length ? left : sweep.run_length;
    std::uint32_t code = kNoCode;
    std::uint32_t done = 0;
#pragma unroll 1
    for (; done < length; done += Form::kLanes) {
      const auto codes = Form::convert_in_order(function, start + done, sweep.scale);
      bool level = true;
#pragma unroll
      for (unsigned lane = 0; lane < Form::kLanes; ++lane) level &= codes[lane] == code;
      if (__builtin_expect(level, 1)) continue;
#pragma unroll
      for (unsigned lane = 0; lane < Form::kLanes; ++lane) {
        if (done + lane >= length || codes[lane] == code) continue;
        if (code == kNoCode) {
          sweep.runs[run].first_code = codes[lane];
        } else if (!sweep.record(start + done + lane, codes[lane])) {
          return;
        }
        code = codes[lane];
      }
    }
    sweep.runs[run].last_code = code;
    sweep.runs[run].converted = done < length ? done : length;
  }
};

// Records the steps between runs, from the codes that the threads really gave. A thread that
// converted its predecessor's input again would agree with itself, and so hide a defective lane.
struct JoinRuns {
  static constexpr std::size_t kRunsPerThread = 32;
  Sweep sweep;

  __device__ void operator()(std::size_t thread) const {
    unsigned long long converted = 0;
    const std::size_t end = (thread + 1) * kRunsPerThread;
    for (std::size_t i = thread * kRunsPerThread; i < end && i < sweep.run_count; ++i) {
      const Run run = sweep.runs[i];
      converted += run.converted;
      if (i != 0 && run.first_code == sweep.runs[i - 1].last_code) continue;
      if (!sweep.record(sweep.start_of(i), run.first_code)) return;
    }
    atomicAdd(&sweep.tally->converted, converted);
  }
};

// Cleared, so that a thread that never ran counts for nothing.
inline Sweep begin_sweep(const mxconform_sweep& request) {
  if (request.last < request.first) throw std::invalid_argument("the sweep ends before it starts");
  static Scratch tally;
  static Scratch runs;
  static Scratch steps;
  Sweep sweep{};
  sweep.first = request.first;
  sweep.scale = request.scale;
  sweep.inputs = std::uint64_t{request.last} - request.first + 1;
  sweep.run_length = run_length_for(sweep.inputs);
  sweep.run_count = divide_up(sweep.inputs, sweep.run_length);
  sweep.capacity = request.capacity;
  sweep.tally = tally.reserve<Tally>(1);
  sweep.runs = runs.reserve<Run>(sweep.run_count);
  sweep.steps = steps.reserve<mxconform_step>(sweep.capacity);
  MXCONFORM_CHECKED(Memset, sweep.tally, 0, sizeof(Tally));
  MXCONFORM_CHECKED(Memset, sweep.runs, 0, sweep.run_count * sizeof(Run));
  return sweep;
}

inline void finish_sweep(const Sweep& sweep, mxconform_sweep& request) {
  launch(divide_up(sweep.run_count, JoinRuns::kRunsPerThread), JoinRuns{sweep});
  Tally tally{};
  download(&tally, sweep.tally, sizeof tally);
  request.converted = tally.converted;
  request.step_count = tally.steps;
  if (tally.steps <= request.capacity) {
    download(request.steps, sweep.steps, tally.steps * sizeof(mxconform_step));
  }
}

template <class F>
void find_steps(const F& function, mxconform_sweep& request) {
  const Sweep sweep = begin_sweep(request);
  launch(sweep.run_count, FindSteps<F>{function, sweep});
  finish_sweep(sweep, request);
}

}  // namespace mxconform::device
