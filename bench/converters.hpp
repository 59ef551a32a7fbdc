// Conversions as a library author would write them, timed both bare and under mxconform.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>

namespace bench {

// Free of branches, so that the compiler vectorises it.
inline std::uint8_t to_e4m3(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  const std::uint32_t magnitude = bits & 0x7fffffff;
  const std::uint32_t normal = (magnitude - (120U << 23) + 0x7ffff + (magnitude >> 20 & 1)) >> 20;
  // Beside 2^14, a float's last bit is worth 2^-9, the smallest subnormal.
  const std::uint32_t small = std::max(magnitude, 1U << 23);
  const std::uint32_t subnormal =
      std::bit_cast<std::uint32_t>(std::bit_cast<float>(small) + 0x1p14F) - (141U << 23);
  const std::uint32_t finite = std::min(magnitude < (121U << 23) ? subnormal : normal, 0x7eU);
  return (magnitude > 0x7f800000 ? 0x7f : finite) | (bits >> 24 & 0x80);
}

// About as little as a conversion can do.
inline std::uint8_t to_e8m0(float value) { return std::bit_cast<std::uint32_t>(value) >> 23; }

inline float from_e4m3(std::uint8_t code) {
  const float magnitude = (code & 0x78) == 0
                              ? static_cast<float>(code & 7) * 0x1p-9F
                              : std::bit_cast<float>(((code & 0x7fU) << 20) + (120U << 23));
  return (code & 0x7f) == 0x7f ? NAN : (code & 0x80) != 0 ? -magnitude : magnitude;
}

inline float from_bf16(std::uint16_t bits) {
  return std::bit_cast<float>(std::uint32_t{bits} << 16);
}

// MX 6.3 from bf16 to E2M1, an element at a time. Not inlined, so that every caller gets the same
// code.
#if __has_cpp_attribute(gnu::noipa)
[[gnu::noipa]]
#else
[[gnu::noinline]]
#endif
inline std::uint8_t quantize_e2m1(const std::uint16_t* values, std::uint8_t* codes) {
  float amax = 0;
  bool is_finite = true;
  for (int i = 0; i < 32; ++i) {
    amax = std::max(amax, std::abs(from_bf16(values[i])));
    is_finite = is_finite && std::isfinite(from_bf16(values[i]));
  }
  const int exponent = amax == 0 || !is_finite ? -127 : std::max(std::ilogb(amax) - 2, -127);
  const double reciprocal = std::ldexp(1.0, -exponent);
  for (int i = 0; i < 32; ++i) {
    const double size = std::abs(from_bf16(values[i])) * reciprocal;
    const int code = int{size > 0.25} + int{size >= 0.75} + int{size > 1.25} + int{size >= 1.75} +
                     int{size > 2.5} + int{size >= 3.5} + int{size > 5};
    codes[i] = code | (values[i] >> 12 & 8);
  }
  return is_finite ? exponent + 127 : 255;
}

// One pair of MXFP8 blocks, summed in float32.
inline double dot_e4m3(std::uint8_t a_scale, const std::uint8_t* a, std::uint8_t b_scale,
                       const std::uint8_t* b) {
  static const auto kValues = [] {
    std::array<float, 256> values{};
    for (int code = 0; code < 256; ++code) values[code] = from_e4m3(code);
    return values;
  }();
  float sum = 0;
  for (int i = 0; i < 32; ++i) sum += kValues[a[i]] * kValues[b[i]];
  const double scale = std::bit_cast<double>((std::uint64_t{a_scale} + b_scale - 254 + 1023) << 52);
  return a_scale == 255 || b_scale == 255 ? NAN : sum * scale;
}

}  // namespace bench
