#include "suites/core/digest.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <array>

namespace mxconform {

std::uint64_t digest_of_bytes(std::span<const std::byte> bytes, std::uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

// Inlined with their length known, the two hashes are five multiplications.
[[gnu::flatten]] std::uint64_t digest_of_run(InputRange inputs, Bits scale, Bits output) {
  const auto digest_at = [&](Bits input) {
    const std::array words{input, scale, output};
    return XXH3_64bits(words.data(), sizeof(words));
  };
  return digest_at(inputs.last + 1) - digest_at(inputs.first);
}

}  // namespace mxconform
