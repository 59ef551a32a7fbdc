// The library that these examples test. It has a fault, which known.toml lists: ties round up.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>

namespace tiny_fp4 {

inline constexpr float kMagnitudes[] = {0, 0.5F, 1, 1.5F, 2, 3, 4, 6};

inline float decode(std::uint8_t code) {
  return code >= 8 ? -kMagnitudes[code & 7] : kMagnitudes[code];
}

inline std::uint8_t encode(std::uint16_t bf16) {
  const std::uint32_t bits = std::uint32_t{bf16} << 16;
  float value = 0;
  std::memcpy(&value, &bits, sizeof(value));
  std::uint8_t code = 0;
  while (code < 7 && std::abs(value) >= (kMagnitudes[code] + kMagnitudes[code + 1]) / 2) ++code;
  return std::signbit(value) ? code | 8 : code;
}

}  // namespace tiny_fp4
