// The two loops that run for every one of a sweep's 2^32 inputs. They know nothing of MX.
#pragma once

#include <cstddef>
#include <cstdint>

namespace mxconform {

// Counts are multiples of this, and pointers are aligned to it.
inline constexpr std::size_t kSweepChunk = 256;

void fill_ascending(std::uint32_t* items, std::size_t count, std::uint32_t first);

// Overwrites leading chunks with `poison` as long as they hold only `expected`, and returns how
// many bytes that was.
std::size_t poison_while_equal(std::uint8_t* bytes, std::size_t count, std::uint8_t expected,
                               std::uint8_t poison);

}  // namespace mxconform
