#include "suites/diagnosis/behaviour.hpp"

#include <algorithm>

#include "suites/core/tape.hpp"
#include "suites/elements/judge.hpp"

namespace mxconform {
namespace {

void add_runs(const PermittedMap& oracle, InputRange inputs, Bits output, Behaviour& behaviour) {
  for (Bits first = inputs.first; first <= inputs.last;) {
    const PermittedMap::Span span = oracle.at(first);
    const Bits last = std::min(span.last, inputs.last);
    behaviour.runs.push_back({{first, last}, output, last - first + 1, span.permitted});
    first = last + 1;
  }
}

std::optional<Behaviour> behaviour_on_tape(const Operation& operation, const Case& plan,
                                           const Tally& tally) {
  Conversion conversion = conversion_of(operation);
  SeenBehaviour seen;
  const auto collect = [&](Batch& batch) {
    if (conversion.divisor) conversion = conversion_of(operation, batch.inputs()[1].get(0));
    const PermittedMap oracle(conversion);
    for (std::size_t i = 0; i < batch.inputs()[0].rows(); ++i) {
      const Bits input = batch.inputs()[0].get(i);
      seen.add(oracle.at(input), {input, input}, batch.outputs()[0].get(i));
    }
  };
  if (!play_back(plan, tally.tapes, collect)) return std::nullopt;
  return Behaviour{conversion, false, seen.runs()};
}

}  // namespace

std::optional<Behaviour> behaviour_in_map(const Operation& operation,
                                          const std::vector<MapStep>& map) {
  if (!has_one_answer(operation) || operation.kind == Kind::kScaledEncode) return std::nullopt;
  Behaviour behaviour{conversion_of(operation), true};
  const Format& from = *behaviour.conversion.from;
  if (map.empty() || from.bits > 32 || map.front().input != 0 ||
      map.back().input > from.last_code())
    return std::nullopt;
  const PermittedMap oracle(behaviour.conversion);
  for (std::size_t i = 0; i < map.size(); ++i) {
    const Bits last = i + 1 < map.size() ? map[i + 1].input - 1 : from.last_code();
    const std::vector<Bits>& outputs = map[i].outputs;
    Bits next = map[i].input;
    if (outputs.empty() || outputs.size() > last - next + 1) return std::nullopt;
    // Which input of a noisy open range gave which output is not kept, and does not matter.
    for (const Bits& output : outputs) {
      add_runs(oracle, {next, &output == &outputs.back() ? last : next}, output, behaviour);
      ++next;
    }
  }
  return behaviour;
}

std::optional<Behaviour> behaviour_in(const Operation& operation, const Case& plan,
                                      const Tally& tally) {
  if (!has_one_answer(operation)) return std::nullopt;
  return plan.keeps == Case::Keeps::kTapes ? behaviour_on_tape(operation, plan, tally)
                                           : behaviour_in_map(operation, tally.map);
}

Tally judge_again(const Operation& operation, const Behaviour& behaviour) {
  Tally tally;
  ElementJudge judge(operation, 0, tally, [](Bits) { return Site(); });
  for (const Behaviour::Run& run : behaviour.runs) {
    if (Finding* finding = judge.judge(run.inputs, run.output)) finding->add_range(run.inputs);
  }
  return tally;
}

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
