#include <mxconform/adapter.hpp>

#include "converters.hpp"

namespace {

void gemm_e4m3(const mxconform::Call& call) {
  const auto a_scales = mxconform::input<std::uint8_t>(call, 0);
  const auto a = mxconform::input<std::uint8_t>(call, 1);
  const auto b_scales = mxconform::input<std::uint8_t>(call, 2);
  const auto b = mxconform::input<std::uint8_t>(call, 3);
  const auto results = mxconform::output<float>(call, 0);
  for (std::size_t m = 0; m < results.rows(); ++m) {
    for (std::size_t n = 0; n < results.columns(); ++n) {
      double sum = 0;
      for (std::size_t block = 0; block < call.length / 32; ++block) {
        sum += bench::dot_e4m3(a_scales(m, block), &a(m, 32 * block), b_scales(n, block),
                               &b(n, 32 * block));
      }
      results(m, n) = static_cast<float>(sum);
    }
  }
}

}  // namespace

MXCONFORM_ADAPTER(lib, "bench", "1") {
  using Code = std::uint8_t;
  lib.add("encode/f32/e4m3/sat", [](float value) { return bench::to_e4m3(value); });
  lib.add("encode/f32/e8m0/ovf:round=toward-zero",
          [](float value) { return bench::to_e8m0(value); });
  lib.add("quantize/bf16/e2m1/floor", [](const std::uint16_t* values, Code* codes) {
    return bench::quantize_e2m1(values, codes);
  });
  lib.add("dot/e4m3/e4m3/f32:accumulate=f32",
          [](Code a_scale, const Code* a, Code b_scale, const Code* b) {
            return static_cast<float>(bench::dot_e4m3(a_scale, a, b_scale, b));
          });
  lib.add("gemm/e4m3/e4m3/f32:accumulate=f32", gemm_e4m3).length(32).contiguous();

  // Wrong nearly everywhere.
  lib.add("encode/f32/e4m3/sat:as=noise", [](float value) -> Code {
    return std::bit_cast<std::uint32_t>(value) * 0x9e3779b1U >> 24;
  });
  lib.add("quantize/bf16/e2m1/floor:as=signs-flipped",
          [](const std::uint16_t* values, Code* codes) {
            const Code scale = bench::quantize_e2m1(values, codes);
            for (int i = 0; i < 32; ++i) codes[i] ^= 8;
            return scale;
          });
  lib.add("dot/e4m3/e4m3/f32:accumulate=f32:as=doubled",
          [](Code a_scale, const Code* a, Code b_scale, const Code* b) {
            return static_cast<float>(2 * bench::dot_e4m3(a_scale, a, b_scale, b));
          });
}
