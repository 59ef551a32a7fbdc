#include "suites/digest.hpp"

#include <xxhash.h>

#include <array>

namespace mxconform {

std::uint64_t digest_of_bytes(std::span<const std::byte> bytes, std::uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

std::uint64_t digest_of_run(InputRange inputs, Bits scale, Bits output) {
  return digest_of(std::array{inputs.last + 1, scale, output}) -
         digest_of(std::array{inputs.first, scale, output});
}

}  // namespace mxconform
