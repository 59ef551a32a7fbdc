// An adapter for mxconform. Put your own code in place of these FP4 conversions, and name each
// operation after what it claims to do. The manual's operations.md lists the names, and adapters.md
// the forms that a callable may take.
#include <cmath>
#include <cstdint>
#include <mxconform/adapter.hpp>

namespace {

// Counts the midpoints that x has passed. A tie goes to the even code.
inline std::uint8_t to_e2m1(float x) {
  const float size = std::fabs(x);
  const int magnitude = (size > 0.25F) + (size >= 0.75F) + (size > 1.25F) + (size >= 1.75F) +
                        (size > 2.5F) + (size >= 3.5F) + (size > 5.0F);
  return (std::signbit(x) ? 8 : 0) | magnitude;
}

inline float from_e2m1(std::uint8_t code) {
  constexpr float kMagnitudes[] = {0, 0.5F, 1, 1.5F, 2, 3, 4, 6};
  return code >= 8 ? -kMagnitudes[code & 7] : kMagnitudes[code];
}

}  // namespace

MXCONFORM_ADAPTER(lib, "my-lib", "0.1") {
  lib.add("encode/f32/e2m1/sat", [](float x) -> std::uint8_t { return to_e2m1(x); });
  lib.add("decode/e2m1/f32", [](std::uint8_t code) -> float { return from_e2m1(code); });

  // A block is 32 values and 32 codes, one to a byte. The result is the scale's code.
  // lib.add("quantize/f32/e2m1/floor",
  //         [](const float* values, std::uint8_t* codes) -> std::uint8_t { ... });
}
