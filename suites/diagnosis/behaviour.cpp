#include "suites/diagnosis/behaviour.hpp"

#include <algorithm>

#include "suites/core/tape.hpp"
#include "suites/elements/judge.hpp"

namespace mxconform {
namespace {

bool has_one_answer(const Operation& operation) {
  return operation.is_elementwise() && operation.rounding != Rounding::kStochastic;
}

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
  std::vector<std::pair<Bits, Bits>> results;
  Bits scale = 0;
  const auto collect = [&](Batch& batch) {
    if (operation.kind == Kind::kScaledEncode) scale = batch.inputs()[1].get(0);
    for (std::size_t i = 0; i < batch.inputs()[0].rows(); ++i)
      results.emplace_back(batch.inputs()[0].get(i), batch.outputs()[0].get(i));
  };
  if (!play_back(plan, tally.tapes, collect)) return std::nullopt;
  std::ranges::sort(results);

  Behaviour behaviour{conversion_of(operation, scale), false};
  const PermittedMap oracle(behaviour.conversion);
  PermittedMap::Span span;
  for (const auto& [input, output] : results) {
    if (span.contains(input) && behaviour.runs.back().output == output) {
      behaviour.runs.back().inputs.last = input;
      ++behaviour.runs.back().count;
    } else {
      span = oracle.at(input);
      behaviour.runs.push_back({{input, input}, output, 1, span.permitted});
    }
  }
  return behaviour;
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

}  // namespace mxconform
