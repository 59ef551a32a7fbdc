#include "suites/core/tally.hpp"

#include <algorithm>
#include <utility>

namespace mxconform {
namespace {

Finding& finding_for(std::vector<Finding>& findings, const Clause& clause) {
  const auto found = std::ranges::find(findings, clause.id, &Finding::id);
  if (found != findings.end()) return *found;
  return findings.emplace_back(Finding{std::string(clause.id), std::string(clause.number),
                                       clause.level, std::string(clause.requirement)});
}

void merge_finding(Finding& into, Finding later) {
  into.count += later.count;
  into.digest += later.digest;
  into.digested += later.digested;
  into.pattern.narrow(later.pattern);
  into.unit = later.unit;
  if (into.takes_example(later.rank)) {
    into.example = std::move(later.example);
    into.diagnosis = std::move(later.diagnosis);
    into.replay = std::move(later.replay);
  }
  for (const InputRange range : later.ranges) into.add_range(range);
  into.ranges_cut |= later.ranges_cut;
}

}  // namespace

void Pattern::narrow(const Pattern& other) {
  traits &= other.traits;
  magnitudes = {std::min(magnitudes.first, other.magnitudes.first),
                std::max(magnitudes.last, other.magnitudes.last)};
}

void Finding::digest_new(std::uint64_t breaches) {
  digest += breaches;
  digested = count;
}

bool Finding::takes_example(std::uint64_t candidate_rank) {
  if (candidate_rank >= rank && !example.description.empty()) return false;
  rank = candidate_rank;
  return true;
}

void Finding::add_range(InputRange range) {
  if (ranges_cut) return;
  if (!ranges.empty() && ranges.back().last + 1 == range.first) {
    ranges.back().last = range.last;
  } else if (ranges.size() < kMostRanges) {
    ranges.push_back(range);
  } else {
    ranges_cut = true;
  }
}

std::uint64_t Tally::not_judged() const {
  return counters.contains(kNotJudged) ? counters.at(kNotJudged) : 0;
}

bool Tally::breaks(const Clause& clause) const {
  return std::ranges::any_of(findings, [&](const Finding& any) { return any.breaks(clause); });
}

const ChoiceMade* Tally::made(const Choice& choice) const {
  const auto found = choices.find(std::string(choice.id));
  return found == choices.end() ? nullptr : &found->second;
}

void Tally::leave_unjudged(std::uint64_t count) {
  if (count > 0) counters[kNotJudged] += count;
}

Finding& Tally::blame(const Clause& clause, std::uint64_t count) {
  Finding& finding = finding_for(findings, clause);
  finding.count += count;
  return finding;
}

Chosen& Tally::note(const Choice& choice, const std::string& value, const Chosen& chosen) {
  ChoiceMade& made = choices[std::string(choice.id)];
  made.clause = choice.number;
  made.topic = choice.topic;
  const Chosen first{0, chosen.input, chosen.text.empty() ? value : chosen.text};
  Chosen& kept = made.values.try_emplace(value, first).first->second;
  kept.count += chosen.count;
  return kept;
}

void Tally::merge(Tally later) {
  checked += later.checked;
  wrong += later.wrong;
  for (Finding& finding : later.findings) {
    Finding& into =
        finding_for(findings, {finding.id, finding.clause, finding.level, finding.requirement});
    merge_finding(into, std::move(finding));
  }
  for (const auto& [id, made] : later.choices) {
    for (const auto& [value, chosen] : made.values)
      note({id, made.clause, made.topic}, value, chosen);
  }
  for (const auto& [name, count] : later.counters) counters[name] += count;
  for (Tape& tape : later.tapes) tapes.push_back(std::move(tape));
  // A slice's map ends with an empty step, which stays only if the next slice was lost.
  for (MapStep& step : later.map) {
    if (!map.empty() && map.back().input == step.input) map.pop_back();
    if (map.empty() || map.back().outputs != step.outputs) map.push_back(std::move(step));
  }
}

}  // namespace mxconform
