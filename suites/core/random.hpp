// Seeded randomness that is the same on every machine: the standard's distributions are not.
#pragma once

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

namespace mxconform {

// SplitMix64. Each case and index gets a stream of its own, so slices can run in any order.
class Random {
 public:
  Random(std::uint64_t seed, std::string_view stream, std::uint64_t index = 0) : state_(seed) {
    for (const char letter : stream) state_ = next() ^ static_cast<unsigned char>(letter);
    state_ = next() ^ index;
    state_ = next();
  }

  std::uint64_t next() {
    std::uint64_t word = state_ += 0x9e3779b97f4a7c15;
    word = (word ^ (word >> 30)) * 0xbf58476d1ce4e5b9;
    word = (word ^ (word >> 27)) * 0x94d049bb133111eb;
    return word ^ (word >> 31);
  }

  // For a bound of at most 2^32.
  std::uint64_t below(std::uint64_t bound) { return ((next() >> 32) * bound) >> 32; }
  int between(int least, int most) { return least + static_cast<int>(below(most - least + 1)); }

  template <class T>
  const T& pick(const std::vector<T>& items) {
    return items[below(items.size())];
  }

  template <class T>
  void shuffle(std::vector<T>& items) {
    for (std::size_t left = items.size(); left > 1; --left)
      std::swap(items[left - 1], items[below(left)]);
  }

 private:
  std::uint64_t state_;
};

}  // namespace mxconform
