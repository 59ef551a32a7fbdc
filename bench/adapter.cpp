#include <mxconform/adapter.hpp>

#include "converters.hpp"

MXCONFORM_ADAPTER(lib, "bench", "1") {
  lib.add("encode/f32/e4m3/sat", [](float value) { return bench::to_e4m3(value); });
  lib.add("quantize/bf16/e2m1/floor", [](const std::uint16_t* values, std::uint8_t* codes) {
    return bench::quantize_e2m1(values, codes);
  });
}
