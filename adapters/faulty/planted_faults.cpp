// Faults at one input of 2^32, cheap enough to leave a full sweep at its usual speed.
#include <unistd.h>

#include <charconv>
#include <csignal>
#include <cstdlib>
#include <stdexcept>

#include "faults.hpp"
#include "reference/cloned.hpp"

namespace reference {
namespace {

REFERENCE_CLONED bool holds(const Batch& batch, u32 input) {
  u32 matches = 0;
  for (size_t i = 0; i < batch.count; ++i) matches += batch.values[i] == input;
  return matches != 0;
}

u32 input_named_by(const std::string& variant) {
  std::string_view digits = variant;
  digits.remove_prefix(variant.find('=') + 1);
  if (digits.starts_with("0x")) digits.remove_prefix(2);
  u32 input = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), input, 16);
  if (error != std::errc() || end != digits.end()) {
    throw std::invalid_argument("`" + variant +
                                "` needs the bits of a float32, such as 0x3F800000");
  }
  return input;
}

Change planted(const std::string& variant, void (*strike)(u8& code)) {
  return [variant, strike](Implementation& self) {
    self.encode = [input = input_named_by(variant), strike](const Encoder& encoder,
                                                            const Batch& batch) {
      encode_batch(encoder, batch);
      if (!holds(batch, input)) return;
      for (size_t i = 0; i < batch.count; ++i) {
        if (batch.values[i] == input) strike(batch.codes[i]);
      }
    };
  };
}

}  // namespace

Variants planted_faults(const std::string& variant) {
  const auto fault = [&](const char* name, const char* summary, void (*strike)(u8& code)) {
    return Variant(name, summary, {"encode/f32/e4m3/sat"}, planted(variant, strike));
  };
  return {
      fault("wrong-at=BITS", "Gives a wrong code for one input", [](u8& code) { code ^= 1; }),
      fault("crash-at=BITS", "Crashes on one input", [](u8&) { std::raise(SIGSEGV); }),
      fault("hang-at=BITS", "Never returns from one input",
            [](u8&) {
              for (;;) pause();
            }),
      fault("throw-at=BITS", "Throws on one input",
            [](u8&) { throw std::runtime_error("a planted exception"); }),
      fault("exit-at=BITS", "Calls exit(0) on one input", [](u8&) { std::exit(0); }),
  };
}

}  // namespace reference
