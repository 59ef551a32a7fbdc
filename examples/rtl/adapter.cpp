// Verilator's models of the converter and the quantizer, as an adapter.
#include <Vconverter_lanes.h>
#include <Vmxfp8_quantize.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <mxconform/adapter.hpp>

namespace {

auto encoder(Vconverter_lanes& model, bool saturate) {
  return [&model, saturate](const float* values, std::uint8_t* codes, std::size_t count) {
    model.saturate = saturate;
    for (std::size_t done = 0; done < count; done += std::size(model.codes)) {
      const std::size_t lanes = std::min(std::size(model.codes), count - done);
      std::memcpy(model.values, values + done, lanes * sizeof(float));
      model.eval();
      std::memcpy(codes + done, model.codes, lanes);
    }
  };
}

// A wide port is an array of 32-bit words, lowest first.
auto quantizer(Vmxfp8_quantize& model) {
  return [&model](const float* values, std::uint8_t* codes) -> std::uint8_t {
    std::memcpy(model.values.data(), values, sizeof model.values);
    model.eval();
    std::memcpy(codes, model.codes.data(), sizeof model.codes);
    return model.scale;
  };
}

}  // namespace

MXCONFORM_ADAPTER(lib, "example-rtl", "1.0") {
  static VerilatedContext context;
  context.threads(1);  // there is a worker for each core already
  static Vconverter_lanes converter(&context, "converter");
  static Vmxfp8_quantize block(&context, "quantizer");

  lib.fact("simulator", VERILATOR_PRODUCT " " VERILATOR_VERSION);
  lib.add("encode/f32/e4m3/sat", encoder(converter, true)).in_simulation();
  lib.add("encode/f32/e4m3/ovf", encoder(converter, false)).in_simulation();
  lib.add("quantize/f32/e4m3/floor", quantizer(block)).in_simulation();
}
