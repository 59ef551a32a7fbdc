// Names the rule behind a map of scale against amax.
#include <fmt/format.h>

#include <algorithm>

#include "oracle/block.hpp"
#include "oracle/notation.hpp"
#include "suites/diagnosis/diagnosis.hpp"

namespace mxconform {
namespace {

struct KnownRule {
  std::string_view name;
  ScaleRule rule;
  RceilArithmetic arithmetic = RceilArithmetic::kExact;
  std::string_view value = name_of(rule);
};

constexpr KnownRule kKnownRules[] = {
    {"floor", ScaleRule::kFloor},
    {"ceil", ScaleRule::kCeil},
    {"even", ScaleRule::kEven},
    {"v1.1", ScaleRule::kV11},
    {"rceil", ScaleRule::kRceil},
    {"rceil computed in float32, by a division", ScaleRule::kRceil, RceilArithmetic::kFloatDivision,
     "rceil-f32-division"},
    {"rceil computed in float32, with a reciprocal", ScaleRule::kRceil,
     RceilArithmetic::kFloatReciprocal, "rceil-f32-reciprocal"},
};

struct Run {
  InputRange amax;
  int scale;
};

// Empty if part of the map is missing.
std::vector<Run> runs_of(const std::vector<MapStep>& map, std::span<const Bits> tried,
                         Bits largest) {
  if (map.empty() || map.front().input != (tried.empty() ? 1 : tried.front())) return {};
  std::vector<Run> runs;
  for (std::size_t i = 0; i < map.size(); ++i) {
    if (map[i].outputs.size() != 1) return {};
    const Bits end = i + 1 < map.size() ? map[i + 1].input : largest + 1;
    runs.push_back(
        {{map[i].input, tried.empty() ? end - 1 : *std::prev(std::ranges::lower_bound(tried, end))},
         static_cast<int>(map[i].outputs[0])});
  }
  return runs;
}

// A rule never steps down, so the ends of a run speak for all of it.
bool follows(const Operation& operation, const KnownRule& known, const Run& run) {
  const auto scale_at = [&](Bits amax) {
    return scale_under(known.rule, *operation.value, amax, *operation.a.element, known.arithmetic);
  };
  const int at_last = scale_at(run.amax.last);
  // Below the smallest scale, any is allowed.
  return at_last < 0 ||
         (at_last == run.scale && std::max(scale_at(run.amax.first), 0) == run.scale);
}

// Of the run nearest above 1 that leaves the declared rule, or floor: a value and its text.
std::pair<std::string, std::string> describe_steps(const Operation& operation,
                                                   const std::vector<Run>& runs) {
  const Format& source = *operation.value;
  const Bits one = static_cast<Bits>(source.bias) << source.mantissa_bits;
  const ScaleRule rule = operation.rule == ScaleRule::kAny ? ScaleRule::kFloor : operation.rule;
  const auto leaves = [&](const Run& run) {
    return !follows(operation, {name_of(rule), rule}, run);
  };
  auto run = std::find_if(
      std::ranges::lower_bound(runs, one, {}, [](const Run& any) { return any.amax.last; }),
      runs.end(), leaves);
  if (run == runs.end()) run = std::ranges::find_if(runs, leaves);
  std::string text = fmt::format("no known rule; unlike {}, it gives {:#04x} from {} to {}",
                                 name_of(rule), run->scale, value_text(source, run->amax.first),
                                 value_text(source, run->amax.last));
  if (const auto next = std::next(run); next != runs.end())
    text += fmt::format(", then {:#04x} at {}", next->scale, value_text(source, next->amax.first));
  return {fmt::format("other:{:#04x}@{}..{}", run->scale, hex(source, run->amax.first),
                      hex(source, run->amax.last)),
          text};
}

}  // namespace

void identify_scale_rule(const Operation& operation, std::span<const Bits> tried, Tally& tally) {
  const std::vector<Run> runs = runs_of(tally.map, tried, operation.value->largest_code());
  const bool is_misplaced = tally.breaks(clause::kLayout);
  if (runs.empty() || is_misplaced || operation.a.has_fine_scale()) return;
  const auto is_declared = [&](const KnownRule& known) { return known.rule == operation.rule; };
  const auto fits = [&](const KnownRule& known) {
    return std::ranges::all_of(runs,
                               [&](const Run& run) { return follows(operation, known, run); });
  };
  // Two rules can agree on every amax of a narrow source; the declared one then goes first.
  const auto* found = std::ranges::find_if(
      kKnownRules, [&](const KnownRule& known) { return is_declared(known) && fits(known); });
  if (found == std::end(kKnownRules)) found = std::ranges::find_if(kKnownRules, fits);
  const auto [value, text] =
      found == std::end(kKnownRules)
          ? describe_steps(operation, runs)
          : std::pair(std::string(found->value),
                      fmt::format("matches {} on {}", found->name,
                                  tried.empty()
                                      ? "every amax"
                                      : fmt::format("all {} amax tried", grouped(tried.size()))));
  tally.note(choice::kScaleRule, value, {tally.checked, "", text});
  for (Finding& finding : tally.findings) {
    if (finding.breaks(clause::kDeclaredScale))
      finding.diagnosis = fmt::format("Its scale: {}.", text);
  }
}

}  // namespace mxconform
