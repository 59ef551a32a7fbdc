#include "results/shards.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <set>

namespace mxconform {
namespace {

std::vector<PlannedCase> plan_of(const std::vector<OfferedOperation>& operations, Tier tier) {
  return select_cases({.operations = operations}, {.tier = tier});
}

TEST(Shards, HoldEverySliceOnce) {
  const auto plan = plan_of({{"encode/f32/e4m3/sat"}, {"dot/e2m1/e2m1/f32"}}, Tier::kFull);
  const auto add_slices = [](const std::vector<PlannedCase>& cases, auto& all) {
    for (const PlannedCase& planned : cases) {
      for (const IndexRange slice : planned.slices)
        all.insert({planned.operation_number, planned.case_number, slice.first, slice.end});
    }
  };
  std::multiset<std::vector<std::uint64_t>> whole;
  add_slices(plan, whole);
  for (const std::size_t count : {1, 7, 200}) {
    std::multiset<std::vector<std::uint64_t>> dealt;
    for (std::size_t index = 0; index < count; ++index)
      add_slices(share_of(plan, {index, count}), dealt);
    EXPECT_EQ(dealt, whole) << count;
  }
}

TEST(Shards, ShareEachLargeCaseEvenlyWhateverItCosts) {
  const auto plan = plan_of({{"scaled-encode/f32/e2m1/sat"}, {"dot/e4m3/e4m3/f32"}}, Tier::kDeep);
  const auto owners = deal_slices(plan, 100);
  for (std::size_t i = 0; i < plan.size(); ++i) {
    if (plan[i].plan.tier != Tier::kDeep) continue;
    for (std::size_t shard = 0; shard < 100; ++shard)
      EXPECT_NEAR(std::ranges::count(owners[i], shard), owners[i].size() / 100.0, 0.99) << shard;
  }
}

TEST(Shards, WithASweepsSliceGetNoSmallCaseWhileOthersHaveLess) {
  const auto plan = select_cases({.operations = {{"encode/f32/e4m3/sat"}, {"decode/e2m1/f32"}}},
                                 {.cases = {"every-input", "every-code", "alone"}});
  // The sweep has 64 slices, so two shards have none of it.
  const auto owners = deal_slices(plan, 66);
  ASSERT_EQ(plan.back().plan.name, "every-input");
  const std::set sweeping(owners.back().begin(), owners.back().end());
  EXPECT_EQ(sweeping.size(), 64);
  ASSERT_EQ(plan.size(), 4);
  for (std::size_t i = 0; i < 3; ++i)
    EXPECT_FALSE(sweeping.contains(owners[i][0])) << plan[i].plan.name;
}

}  // namespace
}  // namespace mxconform
