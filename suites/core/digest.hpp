// Digests that tell one fault from another. They add up, so order and slicing do not matter.
#pragma once

#include <cstdint>
#include <span>

#include "suites/core/tally.hpp"

namespace mxconform {

std::uint64_t digest_of_bytes(std::span<const std::byte> bytes, std::uint64_t seed);

template <class Items>
std::uint64_t digest_of(const Items& items, std::uint64_t seed = 0) {
  return digest_of_bytes(std::as_bytes(std::span(items)), seed);
}

// Of each of `inputs` giving `output`. The parts of a run add up to the whole.
std::uint64_t digest_of_run(InputRange inputs, Bits scale, Bits output);

}  // namespace mxconform
