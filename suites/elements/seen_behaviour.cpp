#include "suites/elements/seen_behaviour.hpp"

#include <algorithm>

namespace mxconform {

void SeenBehaviour::add(const PermittedMap::Span& span, InputRange inputs, Bits output) {
  if (runs_.size() == kMostRuns) return;
  Behaviour::Run& run =
      runs_.try_emplace({span.first, output}, Behaviour::Run{inputs, output, 0, span.permitted})
          .first->second;
  run.inputs = {std::min(run.inputs.first, inputs.first), std::max(run.inputs.last, inputs.last)};
  run.count += inputs.last - inputs.first + 1;
}

std::vector<Behaviour::Run> SeenBehaviour::runs() const {
  std::vector<Behaviour::Run> runs;
  if (runs_.size() == kMostRuns) return runs;
  runs.reserve(runs_.size());
  for (const auto& [key, run] : runs_) runs.push_back(run);
  std::ranges::sort(runs, {},
                    [](const Behaviour::Run& run) { return Key(run.inputs.first, run.output); });
  return runs;
}

std::vector<MapStep> SeenBehaviour::map() const {
  std::vector<MapStep> steps;
  const std::vector<Behaviour::Run> sorted = runs();
  for (auto run = sorted.begin(); run != sorted.end();) {
    // Overlapping runs make one step: a set if all are permitted, and otherwise not stored.
    MapStep step{run->inputs.first};
    bool has_wrong = false;
    for (Bits last = run->inputs.last; run != sorted.end() && run->inputs.first <= last; ++run) {
      last = std::max(last, run->inputs.last);
      step.outputs.push_back(run->output);
      has_wrong |= run->is_wrong();
    }
    if (has_wrong && step.outputs.size() > 1) step.outputs.clear();
    std::ranges::sort(step.outputs);
    if (steps.empty() || steps.back().outputs != step.outputs) steps.push_back(std::move(step));
  }
  return steps;
}

}  // namespace mxconform
