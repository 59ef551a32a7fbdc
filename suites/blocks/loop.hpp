// The loops that run for every block of a sweep. They know nothing of MX.
#pragma once

#include <cstdint>
#include <span>

namespace mxconform {

// A stretch of values for which one code is known to be right.
struct Stretch {
  std::uint32_t first = 0;
  std::uint32_t count = 0;
  std::uint8_t code = 0;

  bool holds(std::uint32_t value, std::uint8_t result) const {
    return (value - first < count) & (result == code);
  }
};

// In an ordered sweep, a block's values mostly share one stretch, and its amax has another.
struct Accepted {
  Stretch of_others;
  Stretch of_amax;

  bool holds(std::uint32_t value, std::uint8_t result) const {
    return of_others.holds(value, result) || of_amax.holds(value, result);
  }
};

struct BlockScan {
  std::uint32_t amax;  // the largest of the values, masked
  bool all_accepted;
};

BlockScan scan_block(std::span<const std::uint32_t> values, std::span<const std::uint8_t> codes,
                     std::uint32_t magnitude_mask, const Accepted& accepted);

// Whole blocks that lie one after another; `size` is a multiple of 16.
struct BlockRun {
  const std::uint32_t* values;
  const std::uint8_t* codes;
  const std::uint32_t* scales;
  std::size_t size;
  std::size_t count;
};

// How many of the first blocks have this amax and this scale, and only accepted elements.
std::size_t count_alike(const BlockRun& run, std::uint32_t amax, std::uint32_t scale,
                        std::uint32_t magnitude_mask, const Accepted& accepted);

// Block b of `size` values, a power of two from 16, holds `amax` at position b modulo the size.
// The other positions hold first, first + 1, ... up to `most`, which then repeats.
void fill_blocks(std::span<std::uint32_t> values, std::size_t size, std::uint32_t first,
                 std::uint32_t most, std::uint32_t amax);

}  // namespace mxconform
