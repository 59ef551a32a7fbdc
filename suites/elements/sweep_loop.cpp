#include "suites/elements/sweep_loop.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "suites/elements/sweep_loop.cpp"
#include <hwy/foreach_target.h>  // before highway.h
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace mxconform::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

void fill(std::uint32_t* items, std::size_t count, std::uint32_t first) {
  const hn::CappedTag<std::uint32_t, kSweepChunk / 4> tag;
  const std::size_t lanes = hn::Lanes(tag);
  const auto step = hn::Set(tag, lanes);
  auto values = hn::Iota(tag, first);
  for (std::size_t i = 0; i < count; i += 4 * lanes) {
    HWY_UNROLL(4)
    for (std::size_t part = 0; part < 4; ++part) {
      hn::Store(values, tag, items + i + part * lanes);
      values = hn::Add(values, step);
    }
  }
}

std::size_t poison_equal(std::uint8_t* bytes, std::size_t count, std::uint8_t expected,
                         std::uint8_t poison) {
  const hn::CappedTag<std::uint8_t, kSweepChunk> tag;
  const std::size_t lanes = hn::Lanes(tag);
  const auto expected_lanes = hn::Set(tag, expected);
  const auto poison_lanes = hn::Set(tag, poison);
  for (std::size_t done = 0; done < count; done += kSweepChunk) {
    auto differences = hn::Zero(tag);
    HWY_UNROLL(8)
    for (std::size_t i = 0; i < kSweepChunk; i += lanes) {
      differences = hn::Or(differences, hn::Xor(hn::Load(tag, bytes + done + i), expected_lanes));
    }
    if (!hn::AllTrue(tag, hn::Eq(differences, hn::Zero(tag)))) return done;
    HWY_UNROLL(8)
    for (std::size_t i = 0; i < kSweepChunk; i += lanes)
      hn::Store(poison_lanes, tag, bytes + done + i);
  }
  return count;
}

}  // namespace
}  // namespace mxconform::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "suites/core/dispatch.hpp"

namespace mxconform {

void fill_ascending(std::uint32_t* items, std::size_t count, std::uint32_t first) {
  static const auto kWidest = MXCONFORM_WIDEST(fill);
  kWidest(items, count, first);
}

std::size_t poison_while_equal(std::uint8_t* bytes, std::size_t count, std::uint8_t expected,
                               std::uint8_t poison) {
  static const auto kWidest = MXCONFORM_WIDEST(poison_equal);
  return kWidest(bytes, count, expected, poison);
}

}  // namespace mxconform
#endif
