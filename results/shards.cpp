#include "results/shards.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <queue>

namespace mxconform {
namespace {

// In nanoseconds.
std::uint64_t work_of(const PlannedCase& planned, IndexRange slice) {
  constexpr std::uint64_t kForSlice = 1'000'000;
  const Case& plan = planned.plan;
  return kForSlice + plan.planned * plan.cost / 1000 / plan.indices * (slice.end - slice.first);
}

}  // namespace

std::string shard_text(Shard shard) { return fmt::format("{}/{}", shard.index, shard.count); }

// The cases with the heaviest slices go first. In each round, those shards that have least so far
// get one slice each: a case is then shared evenly even if the target is slow in just that one.
std::vector<std::vector<std::size_t>> deal_slices(const std::vector<PlannedCase>& plan,
                                                  std::size_t shard_count) {
  std::vector<std::size_t> order(plan.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(),
                           [&](std::size_t i) { return work_of(plan[i], plan[i].slices.front()); });

  using Load = std::pair<std::uint64_t, std::size_t>;  // the work, and the shard
  std::priority_queue<Load, std::vector<Load>, std::greater<>> lightest;
  for (std::size_t shard = 0; shard < shard_count; ++shard) lightest.emplace(0, shard);
  std::vector<Load> served;
  const auto end_round = [&] {
    for (const Load& load : served) lightest.push(load);
    served.clear();
  };
  std::vector<std::vector<std::size_t>> owners(plan.size());
  for (const std::size_t i : order) {
    for (const IndexRange slice : plan[i].slices) {
      if (lightest.empty()) end_round();
      const auto [work, shard] = lightest.top();
      lightest.pop();
      owners[i].push_back(shard);
      served.emplace_back(work + work_of(plan[i], slice), shard);
    }
    end_round();
  }
  return owners;
}

std::vector<PlannedCase> share_of(std::vector<PlannedCase> plan, Shard shard) {
  const std::vector<std::vector<std::size_t>> owners = deal_slices(plan, shard.count);
  for (std::size_t i = 0; i < plan.size(); ++i) {
    std::vector<IndexRange> own;
    for (std::size_t j = 0; j < owners[i].size(); ++j) {
      if (owners[i][j] == shard.index) own.push_back(plan[i].slices[j]);
    }
    plan[i].slices = std::move(own);
  }
  std::erase_if(plan, [](const PlannedCase& planned) { return planned.slices.empty(); });
  return plan;
}

}  // namespace mxconform
