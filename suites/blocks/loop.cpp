#include "suites/blocks/loop.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "suites/blocks/loop.cpp"
#include <hwy/foreach_target.h>  // before highway.h
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace mxconform::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::CappedTag<std::uint32_t, 16>;

HWY_INLINE hn::Mask<Tag> holds(const Stretch& stretch, hn::Vec<Tag> values, hn::Vec<Tag> codes) {
  const Tag tag;
  return hn::And(hn::Lt(hn::Sub(values, hn::Set(tag, stretch.first)), hn::Set(tag, stretch.count)),
                 hn::Eq(codes, hn::Set(tag, stretch.code)));
}

HWY_INLINE hn::Mask<Tag> accepts(const Accepted& accepted, hn::Vec<Tag> values,
                                 const std::uint8_t* codes) {
  const auto results = hn::PromoteTo(Tag(), hn::LoadU(hn::Rebind<std::uint8_t, Tag>(), codes));
  return hn::Or(holds(accepted.of_others, values, results),
                holds(accepted.of_amax, values, results));
}

BlockScan scan(std::span<const std::uint32_t> values, const std::uint8_t* codes,
               std::uint32_t magnitude_mask, const Accepted& accepted) {
  const Tag tag;
  const std::size_t lanes = hn::Lanes(tag);
  auto largest = hn::Zero(tag);
  bool all_accepted = true;
  std::size_t i = 0;
  for (; i + lanes <= values.size(); i += lanes) {
    const auto some = hn::LoadU(tag, &values[i]);
    largest = hn::Max(largest, hn::And(some, hn::Set(tag, magnitude_mask)));
    all_accepted &= hn::AllTrue(tag, accepts(accepted, some, codes + i));
  }
  BlockScan result{hn::GetLane(hn::MaxOfLanes(tag, largest)), all_accepted && i == values.size()};
  for (; i < values.size(); ++i) result.amax = std::max(result.amax, values[i] & magnitude_mask);
  return result;
}

std::size_t alike(const BlockRun& run, std::uint32_t amax, std::uint32_t scale,
                  std::uint32_t magnitude_mask, const Accepted& accepted) {
  const Tag tag;
  const auto limit = hn::Set(tag, amax);
  for (std::size_t block = 0; block < run.count; ++block) {
    bool has_amax = false;
    for (std::size_t i = block * run.size; i < (block + 1) * run.size; i += hn::Lanes(tag)) {
      const auto some = hn::LoadU(tag, run.values + i);
      const auto sizes = hn::And(some, hn::Set(tag, magnitude_mask));
      const auto right = accepts(accepted, some, run.codes + i);
      if (!hn::AllTrue(tag, hn::AndNot(hn::Lt(limit, sizes), right))) return block;
      has_amax |= !hn::AllFalse(tag, hn::Eq(sizes, limit));
    }
    if (!has_amax || run.scales[block] != scale) return block;
  }
  return run.count;
}

void fill(std::span<std::uint32_t> values, std::size_t size, std::uint32_t first,
          std::uint32_t most, std::uint32_t amax) {
  const Tag tag;
  const auto lanes = hn::Iota(tag, 0);
  const std::size_t last = size - 1;
  for (std::size_t start = 0, position = 0; start < values.size();
       start += size, first += last, position = (position + 1) & last) {
    for (std::size_t i = 0; i < size; i += hn::Lanes(tag)) {
      hn::StoreU(hn::Min(hn::Add(lanes, hn::Set(tag, first + i)), hn::Set(tag, most)), tag,
                 &values[start + i]);
    }
    values[start + last] = std::min<std::uint32_t>(first + position, most);
    values[start + position] = amax;
  }
}

}  // namespace
}  // namespace mxconform::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "suites/core/dispatch.hpp"

namespace mxconform {

BlockScan scan_block(std::span<const std::uint32_t> values, std::span<const std::uint8_t> codes,
                     std::uint32_t magnitude_mask, const Accepted& accepted) {
  static const auto kWidest = MXCONFORM_WIDEST(scan);
  return kWidest(values, codes.data(), magnitude_mask, accepted);
}

std::size_t count_alike(const BlockRun& run, std::uint32_t amax, std::uint32_t scale,
                        std::uint32_t magnitude_mask, const Accepted& accepted) {
  static const auto kWidest = MXCONFORM_WIDEST(alike);
  return kWidest(run, amax, scale, magnitude_mask, accepted);
}

void fill_blocks(std::span<std::uint32_t> values, std::size_t size, std::uint32_t first,
                 std::uint32_t most, std::uint32_t amax) {
  static const auto kWidest = MXCONFORM_WIDEST(fill);
  kWidest(values, size, first, most, amax);
}

}  // namespace mxconform
#endif
