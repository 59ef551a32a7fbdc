#include "reports/diff.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "oracle/notation.hpp"
#include "reports/text.hpp"
#include "results/stored_plan.hpp"
#include "results/verdicts.hpp"
#include "suites/core/tape.hpp"
#include "suites/plan.hpp"

namespace mxconform {
namespace {

using Lines = std::vector<std::string>;
using Map = std::vector<MapStep>;

constexpr std::size_t kMostOutputsListed = 16;

std::string outputs_text(const Format& format, const std::vector<Bits>& outputs) {
  if (outputs.size() == 1) return code_text(format, outputs[0]);
  return outputs.size() <= 4 ? "one of " + hex(format, outputs)
                             : fmt::format("one of {} codes", outputs.size());
}

bool is_whole(const Map& map) {
  return !map.empty() &&
         std::ranges::none_of(map, [](const MapStep& step) { return step.outputs.empty(); });
}

// Both start at the same input.
Lines compare_maps(const MapAxes& axes, const Map& first, const Map& second) {
  const Format& from = *axes.from;
  const Bits end = axes.inputs.last + 1;
  const auto end_of = [&](const Map& map, std::size_t i) {
    return i + 1 < map.size() ? std::min(map[i + 1].input, end) : end;
  };
  Lines lines;
  std::size_t i = 0;
  std::size_t j = 0;
  for (Bits input = first[0].input; input < end;) {
    const Bits next = std::min(end_of(first, i), end_of(second, j));
    if (first[i].outputs != second[j].outputs) {
      const std::string inputs =
          next == input + 1
              ? value_text(from, input)
              : fmt::format("{}..{} ({} to {}; {} inputs)", hex(from, input), hex(from, next - 1),
                            decimal(from, input), decimal(from, next - 1), grouped(next - input));
      lines.push_back(fmt::format(
          "{}{}: {} against {}", axes.is_scale_by_amax ? "scale for amax " : "", inputs,
          outputs_text(*axes.to, first[i].outputs), outputs_text(*axes.to, second[j].outputs)));
    }
    input = next;
    if (input == end_of(first, i)) ++i;
    if (input == end_of(second, j)) ++j;
  }
  return lines;
}

struct Call {
  std::vector<std::vector<Bits>> inputs;
  std::vector<std::vector<Bits>> outputs;
  std::vector<std::size_t> columns;  // of each output
};

std::vector<Call> calls_of(const Case& plan, const Tally& tally) {
  std::vector<Call> calls;
  const auto items_of = [](const Buffer& buffer) {
    std::vector<Bits> items(buffer.rows() * buffer.columns());
    buffer.read<Bits>(items);
    return items;
  };
  play_back(plan, tally.tapes, [&](Batch& batch) {
    Call& call = calls.emplace_back();
    std::ranges::transform(batch.inputs(), std::back_inserter(call.inputs), items_of);
    std::ranges::transform(batch.outputs(), std::back_inserter(call.outputs), items_of);
    std::ranges::transform(batch.outputs(), std::back_inserter(call.columns), &Buffer::columns);
  });
  return calls;
}

std::string place_text(const Call& call, std::size_t number, std::size_t output, std::size_t item) {
  const std::size_t columns = call.columns[output];
  if (!call.inputs.empty() && call.inputs[0].size() == call.outputs[output].size())
    return fmt::format("input {:#x} in call {}, item {}", call.inputs[0][item], number, item);
  return fmt::format("call {}, output {}, row {}, column {}", number, output, item / columns,
                     item % columns);
}

// Empty if the two were not given the same inputs.
std::optional<Lines> compare_calls(const std::vector<Call>& first,
                                   const std::vector<Call>& second) {
  if (first.empty() || !std::ranges::equal(first, second, {}, &Call::inputs, &Call::inputs))
    return std::nullopt;
  Lines lines;
  std::uint64_t count = 0;
  for (std::size_t number = 0; number < first.size(); ++number) {
    for (std::size_t output = 0; output < first[number].outputs.size(); ++output) {
      const std::vector<Bits>& left = first[number].outputs[output];
      const std::vector<Bits>& right = second[number].outputs[output];
      if (left.size() != right.size()) return std::nullopt;
      for (std::size_t i = 0; i < left.size(); ++i) {
        if (left[i] == right[i] || ++count > kMostOutputsListed) continue;
        lines.push_back(fmt::format("{}: {:#x} against {:#x}",
                                    place_text(first[number], number, output, i), left[i],
                                    right[i]));
      }
    }
  }
  if (count > kMostOutputsListed)
    lines.push_back(fmt::format("{} outputs differ in all", grouped(count)));
  return lines;
}

// What a case says in place of its outputs.
struct Statement {
  std::string subject;
  std::string words = "none";
  std::string compared;
};
using Summary = std::map<std::pair<std::string_view, std::string>, Statement>;  // by kind and id

// Only what the version that made `other` could have said too.
Summary summary_of(const CaseResult& result, const Result& other) {
  Summary summary;
  if (const std::uint64_t count = result.tally.not_judged(); count > 0 && !other.is_lenient)
    summary[{"counter", kNotJudged}] = {kNotJudged, grouped(count), grouped(count)};
  for (const Finding& finding : result.tally.findings) {
    summary[{"clause", finding.id}] = {fmt::format("{} ({})", finding.clause, finding.requirement),
                                       count_text(result, finding),
                                       fmt::format("{} {}", finding.count, finding.digest)};
  }
  for (const auto& [id, made] : result.tally.choices) {
    if (!other.known_choices.contains(id)) continue;
    Statement& statement = summary[{"choice", id}] = {made.topic, choice_text(made)};
    for (const auto& [value, chosen] : made.values)
      statement.compared += fmt::format("{} {}\n", value, chosen.count);
  }
  return summary;
}

Lines compare_summaries(Summary first, Summary second) {
  for (const auto& [key, right] : second) first.try_emplace(key, Statement{right.subject});
  Lines lines;
  for (const auto& [key, left] : first) {
    const Statement& right = second[key];
    if (left.compared == right.compared) continue;
    lines.push_back(left.words == right.words
                        ? fmt::format("{}: {} in both, but not alike", left.subject, left.words)
                        : fmt::format("{}: {} against {}", left.subject, left.words, right.words));
  }
  return lines;
}

auto inputs_of(const Result& run, const CaseResult& result) {
  const Selection& selection = run.selection;
  return std::tie(result.inputs_of, selection.seed, selection.input, selection.index,
                  selection.shard);
}

class Comparer {
 public:
  Comparer(const Result& first, const Result& second)
      : first_(first), second_(second), first_plan_(first), second_plan_(second) {}

  void compare(const CaseResult& first, const CaseResult& second, Differences& all) {
    const Result& first_run = first_.run_of(first.part);
    const Result& second_run = second_.run_of(second.part);
    same_inputs_ = inputs_of(first_run, first) == inputs_of(second_run, second);
    const std::string origin = origin_text(first_, first);
    const std::string heading =
        first.operation + "  " + first.name + (origin.empty() ? "" : " (" + origin + ")");
    const bool both_ended = first.is_complete() && second.is_complete();
    std::optional<Lines> lines = both_ended ? compare_outputs(first, second) : std::nullopt;
    if (lines) {
      ++all.cases_with_outputs;
    } else if (!both_ended || !same_inputs_ || first.planned != second.planned) {
      const bool is_unjudged = judged_nothing(first) || judged_nothing(second);
      all.not_compared.push_back(heading + (both_ended    ? ": its inputs are not the same"
                                            : is_unjudged ? ": nothing was judged"
                                                          : ": it is incomplete"));
      return;
    }
    if (!lines || (lines->empty() && same_inputs_))
      lines = compare_summaries(summary_of(first, second_run), summary_of(second, first_run));
    ++all.cases_compared;
    if (!lines->empty())
      all.found.push_back(fmt::format("{}\n  {}", heading, fmt::join(*lines, "\n  ")));
  }

 private:
  std::optional<Lines> compare_outputs(const CaseResult& first, const CaseResult& second) {
    const std::optional<MapAxes> axes = map_axes(parse_operation(first.operation));
    const Map& left = first.tally.map;
    const Map& right = second.tally.map;
    // Not a sample, which would say nothing of the inputs between.
    const bool has_map = axes && (!axes->is_scale_by_amax || first.planned == axes->inputs.last);
    if (has_map && is_whole(left) && is_whole(right) && left[0].input == right[0].input) {
      Lines lines = compare_maps(*axes, left, right);
      if (!lines.empty() || first.tally.tapes.empty()) return lines;
    }
    if (!same_inputs_ || first.tally.tapes.empty()) return std::nullopt;
    if (std::ranges::equal(first.tally.tapes, second.tally.tapes, {}, &Tape::bytes, &Tape::bytes))
      return Lines();
    const Case* left_plan = first_plan_.taped_case(first);
    const Case* right_plan = second_plan_.taped_case(second);
    same_inputs_ = left_plan != nullptr && right_plan != nullptr;
    if (!same_inputs_) return std::nullopt;
    return compare_calls(calls_of(*left_plan, first.tally), calls_of(*right_plan, second.tally));
  }

  const Result& first_;
  const Result& second_;
  StoredPlan first_plan_;
  StoredPlan second_plan_;
  bool same_inputs_ = false;  // of the two cases in hand
};

std::pair<std::string, std::string> key_of(const CaseResult& result) {
  return {parse_operation(result.operation).sorted_name, result.name};
}

}  // namespace

Differences differences_between(const Result& first, const Result& second) {
  // Several parts of a combined result may hold one case; they are paired in order.
  std::multimap<std::pair<std::string, std::string>, const CaseResult*> unmatched;
  for (const CaseResult& result : second.cases) unmatched.emplace(key_of(result), &result);
  Differences all;
  Comparer comparer(first, second);
  std::map<std::string, Lines> alone;
  for (const CaseResult& result : first.cases) {
    if (const auto [other, end] = unmatched.equal_range(key_of(result)); other != end) {
      comparer.compare(result, *unmatched.extract(other).mapped(), all);
    } else {
      alone[result.operation + ": only the first has"].push_back(result.name);
    }
  }
  for (const auto& [key, result] : unmatched)
    alone[result->operation + ": only the second has"].push_back(result->name);
  for (const auto& [heading, cases] : alone)
    all.not_compared.push_back(fmt::format("{} {}", heading, fmt::join(cases, ", ")));
  return all;
}

}  // namespace mxconform
