#include "tables/coverage.hpp"

#include <roaring/roaring.h>

#include <algorithm>
#include <array>
#include <boost/sort/spreadsort/integer_sort.hpp>
#include <map>
#include <utility>

#include "suites/core/row_runs.hpp"

namespace mxconform {
namespace {

constexpr std::size_t kChecklists = 3;

// Lone inputs wait until there are many, since in random order each would miss the cache.
class Bitmap {
 public:
  void add(InputRange inputs) {
    if (inputs.first < inputs.last)
      return roaring_bitmap_add_range_closed(bits_.get(), inputs.first, inputs.last);
    waiting_.push_back(inputs.first);
    if (waiting_.size() == kMostWaiting) get();
  }

  const roaring_bitmap_t* get() const {
    boost::sort::spreadsort::integer_sort(waiting_.begin(), waiting_.end());
    roaring_bitmap_add_many(bits_.get(), waiting_.size(), waiting_.data());
    waiting_.clear();
    return bits_.get();
  }

 private:
  static constexpr std::size_t kMostWaiting = std::size_t{1} << 21;

  std::unique_ptr<roaring_bitmap_t, decltype(&roaring_bitmap_free)> bits_{roaring_bitmap_create(),
                                                                          roaring_bitmap_free};
  mutable std::vector<std::uint32_t> waiting_;
};

// For inputs of up to 32 bits: a compressed bitmap under each scale.
class BitmapCoverage : public Coverage {
 public:
  explicit BitmapCoverage(const Format& source) : source_(source) {}

  void plan(Checklist list, const Rows& rows) override {
    for_each_run(rows, nullptr, [&](const RowRun& run) {
      by_scale_[run.scale].planned[static_cast<std::size_t>(list)].add(run.inputs);
    });
  }

  void plan_every_input(Checklist list, Bits scale) override {
    by_scale_[scale].planned[static_cast<std::size_t>(list)].add({0, source_.last_code()});
  }

  void tick(Rows& rows) override {
    for_each_run(rows, nullptr, [&](const RowRun& run) {
      const auto found = by_scale_.find(run.scale);
      if (found != by_scale_.end()) found->second.ticked.add(run.inputs);
    });
  }

  bool is_ticked(const Rows& rows, std::size_t row) const override {
    return roaring_bitmap_contains(by_scale_.at(rows.item("scale", row, 0)).ticked.get(),
                                   rows.columns[0].items[row]);
  }

  Share share(Checklist list) const override {
    Share share;
    for (const auto& [scale, inputs] : by_scale_) {
      const roaring_bitmap_t* planned = inputs.planned[static_cast<std::size_t>(list)].get();
      share.planned += roaring_bitmap_get_cardinality(planned);
      share.covered += roaring_bitmap_and_cardinality(planned, inputs.ticked.get());
    }
    return share;
  }

 private:
  struct Inputs {
    std::array<Bitmap, kChecklists> planned;
    Bitmap ticked;
  };

  const Format& source_;
  std::map<Bits, Inputs> by_scale_;
};

// For wider rows: the sorted digests of the planned ones, with flags in their low bits.
class DigestCoverage : public Coverage {
 public:
  void plan(Checklist list, const Rows& rows) override {
    for (std::size_t row = 0; row < rows.count; ++row)
      entries_.push_back((rows.digest_of_inputs(row) & ~kFlags) | flag_of(list));
  }

  void tick(Rows& rows) override {
    if (!std::exchange(is_sorted_, true)) sort_and_join();
    rows.is_fresh.assign(rows.count, false);
    for (std::size_t row = 0; row < rows.count; ++row) {
      const std::size_t place = place_of(rows, row);
      if (place == entries_.size()) continue;
      rows.is_fresh[row] =
          (entries_[place] & (kTicked | flag_of(Checklist::kQuick))) == flag_of(Checklist::kQuick);
      entries_[place] |= kTicked;
    }
  }

  bool is_ticked(const Rows& rows, std::size_t row) const override {
    const std::size_t place = place_of(rows, row);
    return place < entries_.size() && (entries_[place] & kTicked) != 0;
  }

  Share share(Checklist list) const override {
    Share share;
    for (const std::uint64_t entry : entries_) {
      if ((entry & flag_of(list)) == 0) continue;
      ++share.planned;
      share.covered += (entry & kTicked) != 0 ? 1 : 0;
    }
    return share;
  }

 private:
  static constexpr std::uint64_t kTicked = 1 << kChecklists;
  static constexpr std::uint64_t kFlags = 2 * kTicked - 1;

  static std::uint64_t flag_of(Checklist list) {
    return std::uint64_t{1} << static_cast<int>(list);
  }

  void sort_and_join() {
    std::ranges::sort(entries_);
    std::size_t kept = 0;
    for (const std::uint64_t entry : entries_) {
      if (kept > 0 && (entries_[kept - 1] ^ entry) <= kFlags) {
        entries_[kept - 1] |= entry;
      } else {
        entries_[kept++] = entry;
      }
    }
    entries_.resize(kept);
  }

  // The number of entries if the row is not planned.
  std::size_t place_of(const Rows& rows, std::size_t row) const {
    const std::uint64_t digest = rows.digest_of_inputs(row) & ~kFlags;
    const auto found = std::ranges::lower_bound(entries_, digest);
    return found != entries_.end() && (*found ^ digest) <= kFlags ? found - entries_.begin()
                                                                  : entries_.size();
  }

  std::vector<std::uint64_t> entries_;
  bool is_sorted_ = false;
};

}  // namespace

std::unique_ptr<Coverage> coverage_of(const Rows& blank) {
  const Column& input = blank.columns[0];
  const bool is_lone_input = std::ranges::all_of(
      blank.inputs().subspan(1), [](const Column& other) { return other.is_shared; });
  if (is_lone_input && blank.usual_length == 0 && input.width == 1 && input.format->bits <= 32)
    return std::make_unique<BitmapCoverage>(*input.format);
  return std::make_unique<DigestCoverage>();
}

}  // namespace mxconform
