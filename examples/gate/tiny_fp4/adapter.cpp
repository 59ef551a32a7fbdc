#include <mxconform/adapter.hpp>

#include "tiny_fp4.hpp"

MXCONFORM_ADAPTER(lib, "tiny-fp4", "1.0") {
  lib.add("encode/bf16/e2m1/sat", [](std::uint16_t bits) { return tiny_fp4::encode(bits); });
  lib.add("decode/e2m1/f32", [](std::uint8_t code) { return tiny_fp4::decode(code); });
}
