// The baselines: each conversion in the fastest loop that feeds it the same inputs, with no
// judging.
#include <array>
#include <cstdio>
#include <string_view>

#include "converters.hpp"

#ifdef WITH_CUDA_HOST
#include <cuda_fp8.h>
#endif

namespace {

// The compiler must take it that `object` is read and changed here.
template <class T>
void touch(T& object) {
  asm volatile("" : : "r"(&object) : "memory");
}

// Inputs never touch memory.
template <class Convert>
void every_float(Convert convert) {
  alignas(64) std::array<std::uint8_t, 4096> codes{};
  std::uint32_t first = 0;
  do {
    for (std::uint32_t i = 0; i < codes.size(); ++i)
      codes[i] = convert(std::bit_cast<float>(first + i));
    touch(codes);
    first += codes.size();
  } while (first != 0);
}

// The blocks of the case every-pair.
void every_pair() {
  constexpr std::uint32_t kOthers = 31;
  std::array<std::uint16_t, 32> values{};
  std::array<std::uint8_t, 32> codes{};
  for (std::uint32_t amax = 0; amax < 0x7f80; ++amax) {
    for (const std::uint32_t sign : {0, 0x8000}) {
      for (std::uint32_t first = 0; first <= amax; first += kOthers) {
        for (std::uint32_t i = 0; i < values.size(); ++i)
          values[i] = std::min(first + i, amax) | sign;
        values[kOthers] = amax;
        touch(values);
        bench::quantize_e2m1(values.data(), codes.data());
        touch(codes);
      }
    }
  }
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view loop = argc == 2 ? argv[1] : "";
  if (loop == "e4m3") {
    every_float([](float value) { return bench::to_e4m3(value); });
  } else if (loop == "e8m0") {
    every_float([](float value) { return bench::to_e8m0(value); });
  } else if (loop == "quantize") {
    every_pair();
#ifdef WITH_CUDA_HOST
  } else if (loop == "cuda-host") {
    every_float(
        [](float value) { return __nv_cvt_float_to_fp8(value, __NV_SATFINITE, __NV_E4M3); });
#endif
  } else {
    std::fputs("usage: bare e4m3|e8m0|quantize|cuda-host (the last needs make sdks)\n", stderr);
    return 2;
  }
}
