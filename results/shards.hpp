// Deals a plan's slices out to shards.
#pragma once

#include <string>
#include <vector>

#include "results/selection.hpp"

namespace mxconform {

std::string shard_text(Shard shard);  // 3/8

// For each slice of each case, the shard that runs it. It follows from the plan alone.
std::vector<std::vector<std::size_t>> deal_slices(const std::vector<PlannedCase>& plan,
                                                  std::size_t shard_count);

// The plan with that shard's slices alone, and only the cases that have some.
std::vector<PlannedCase> share_of(std::vector<PlannedCase> plan, Shard shard);

}  // namespace mxconform
