#include "suites/core/map_recorder.hpp"

#include <algorithm>
#include <utility>

namespace mxconform {
namespace {

void insert_sorted(std::vector<Bits>& set, Bits output) {
  const auto place = std::ranges::lower_bound(set, output);
  if (place == set.end() || *place != output) set.insert(place, output);
}

}  // namespace

void MapRecorder::record_step(Bits input, Bits output, const Permitted& permitted) {
  const bool is_open = permitted.choice() != nullptr && permitted.contains(output);
  if (!is_open || open_range_ != &permitted) {
    open_range_ = is_open ? &permitted : nullptr;
    open_start_ = steps_.size();
    open_is_noisy_ = false;
  }
  if (open_is_noisy_) return insert_sorted(steps_.back().outputs, output);
  if (!steps_.empty() && steps_.back().outputs.size() == 1 && steps_.back().outputs[0] == output)
    return;
  steps_.push_back({input, {output}});

  if (steps_.size() - open_start_ > kMostOpenSteps) {
    for (; steps_.size() > open_start_ + 1; steps_.pop_back())
      insert_sorted(steps_[open_start_].outputs, steps_.back().outputs[0]);
    open_is_noisy_ = true;
  }
  too_many_ = steps_.size() > kMostSteps;
}

std::vector<MapStep> MapRecorder::finish(Bits end) {
  if (too_many_) return {{steps_.front().input, {}}};
  steps_.push_back({end, {}});
  return std::move(steps_);
}

}  // namespace mxconform
