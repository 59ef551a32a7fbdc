#include "results/verdicts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "results/combined.hpp"
#include "spec/conformance.hpp"

namespace mxconform {
namespace {

// What a run showed of one operation that the target offers.
struct Evidence {
  Operation operation;
  std::string title;
  std::string_view label;  // empty outside a combined result
  bool ran = false;
  // In a combined result, by a part that did not try it in full. It can break a "must", and meets
  // none.
  bool sampled = false;
  bool complete = true;
  std::string unjudged_case;  // one in which nothing was judged
  bool ties_judged = false;
  std::size_t longest = 0;  // as declared; 0 for no limit
  std::string broken_must;
  std::string failed_case;
};

std::vector<Evidence> gather(const Result& run) {
  std::vector<Evidence> all;
  for (const OfferedOperation& offered : run.target.operations) {
    if (!offered.not_offered.empty()) continue;
    Evidence& evidence = all.emplace_back(Evidence{parse_operation(offered.name), offered.name});
    if (offered.part > 0) {
      evidence.label = label_of(run.run_of(offered.part), offered);
      evidence.title += fmt::format(" ({}, part {})", evidence.label, offered.part);
    }
    evidence.longest = offered.shapes.length.most;
    for (const CaseResult& result : run.cases) {
      if (result.part != offered.part || result.operation != offered.name) continue;
      evidence.sampled = offered.part > 0 && !run.parts.at(offered.part - 1).in_full;
      evidence.ran = !evidence.sampled;
      evidence.complete &= result.is_complete();
      if (judged_nothing(result)) evidence.unjudged_case = result.name;
      if (evidence.failed_case.empty() &&
          verdict_of(result, run.selection.strict) == Verdict::kFail)
        evidence.failed_case = result.name;
      evidence.ties_judged |= result.tally.counters.contains(kTiesJudged);
      for (const Finding& finding : result.tally.findings) {
        if (finding.level == Level::kMust) evidence.broken_must = finding.clause;
      }
    }
  }
  return all;
}

bool is_offered(const std::vector<Evidence>& all, const Need& need) {
  return std::ranges::any_of(
      all, [&](const Evidence& evidence) { return meets(evidence.operation, need); });
}

// Empty if the need is met.
std::string gap_in(const std::vector<Evidence>& all, const Need& need) {
  if (!is_offered(all, need)) return "not offered";
  std::string gap = "not run";
  for (const Evidence& evidence : all) {
    if (!meets(evidence.operation, need)) continue;
    if (evidence.sampled) gap = "not run in full";
    if (!evidence.ran) continue;
    if (evidence.longest != 0 && evidence.longest < BlockFormat().length) {
      gap = "it takes no whole block";
      continue;
    }
    if (!need.needs_ties || evidence.ties_judged) return "";
    gap = "no element tie was judged";
  }
  return gap;
}

FormatVerdict judge_format(const BlockFormat& format, const std::vector<Evidence>& all,
                           const Result& result) {
  const Selection& selection = result.selection;
  if (std::ranges::none_of(
          all, [&](const Evidence& evidence) { return concerns(evidence.operation, format); }))
    return {};

  std::vector<std::string> broken;
  std::vector<std::string> failed;
  std::vector<std::string> gaps;
  for (const Evidence& evidence : all) {
    // Any failing operation on the scale's format fails it; only decoding a scale is its "must".
    const bool bears = bears_on(evidence.operation, format);
    if (!evidence.failed_case.empty() && (bears || evidence.operation.a.element == format.scale))
      failed.push_back(fmt::format("{}: fails {}", evidence.title, evidence.failed_case));
    if (!bears) continue;
    if (!evidence.broken_must.empty())
      broken.push_back(fmt::format("{}: breaks {}", evidence.title, evidence.broken_must));
    if (!evidence.unjudged_case.empty()) {
      gaps.push_back(
          fmt::format("{}: nothing judged in {}", evidence.title, evidence.unjudged_case));
    } else if (!evidence.complete) {
      gaps.push_back(evidence.title + ": in error");
    }
  }
  if (!broken.empty()) return {Conformance::kNonconformant, broken};
  if (!failed.empty()) return {Conformance::kFailing, failed};
  if (selection.is_shard()) return {Conformance::kPartial, {"other shards: not run"}};
  if (!result.lacks.empty()) gaps.insert(gaps.begin(), "some shards: missing or unfinished");

  for (const Need& need : needs_of(format)) {
    const std::string gap = gap_in(all, need);
    if (!gap.empty()) gaps.push_back(fmt::format("{}: {}", need.pattern, gap));
  }
  // In a combined result, what one part leaves out another may have run. But software says nothing
  // of silicon, so some part must have tried the operation under each label that offers it.
  std::set<std::string_view> run_in_full;
  std::set<std::pair<std::string_view, std::string_view>> tried;
  for (const Evidence& evidence : all) {
    const std::string& name = evidence.operation.sorted_name;
    if (evidence.ran) run_in_full.insert(name);
    if (evidence.ran || evidence.sampled) tried.emplace(name, evidence.label);
  }
  std::set<std::string> left_out;
  std::vector<std::string> untried;
  for (const Evidence& evidence : all) {
    const Operation& operation = evidence.operation;
    if (!is_bound_by_specification(operation) || !bears_on(operation, format)) continue;
    if (!run_in_full.contains(operation.sorted_name)) {
      left_out.insert(operation.sorted_name);
    } else if (!tried.contains({operation.sorted_name, evidence.label})) {
      untried.push_back(evidence.title + ": not run");
    }
  }
  const bool is_combined = !result.parts.empty();
  if (gaps.empty() && !left_out.empty()) {
    gaps.push_back(fmt::format("{} other operations: not run{}", left_out.size(),
                               is_combined ? " in full, such as " + *left_out.begin() : ""));
  }
  gaps.insert(gaps.end(), untried.begin(), untried.end());
  if (selection.tier == Tier::kQuick && !is_combined) gaps.emplace_back("tier full: not run");
  if (!selection.keeps_every_case()) gaps.emplace_back("some cases: not run");
  return {gaps.empty() ? Conformance::kConformant : Conformance::kPartial, gaps};
}

}  // namespace

bool judged_nothing(const CaseResult& result) {
  return result.errors.empty() && result.tally.checked == 0 && result.tally.not_judged() > 0;
}

ExitStatus worse(ExitStatus first, ExitStatus second) {
  if (first == ExitStatus::kPassed || second == ExitStatus::kPassed) return std::max(first, second);
  return std::min(first, second);
}

Verdict verdict_of(const CaseResult& result, bool strict) {
  const std::vector<Finding>& findings = result.tally.findings;
  if (result.tally.has_failure() || (strict && !findings.empty())) return Verdict::kFail;
  if (!result.is_complete()) return Verdict::kError;
  return findings.empty() ? Verdict::kPass : Verdict::kWarn;
}

ExitStatus exit_status_of(const Result& result) {
  if (result.cases.empty()) return ExitStatus::kIncomplete;
  Verdict worst = result.lacks.empty() ? Verdict::kPass : Verdict::kError;
  for (const CaseResult& finished : result.cases) {
    const bool is_known = std::ranges::all_of(finished.tally.findings, [&](const Finding& finding) {
      return !finding.known.empty() || !(result.selection.strict || fails(finding.level));
    });
    if (finished.verdict != Verdict::kFail || !is_known) worst = std::max(worst, finished.verdict);
    if (!finished.is_complete()) worst = std::max(worst, Verdict::kError);
  }
  for (const Objection& objection : result.gate.objections)
    worst = std::max(worst, objection.verdict);
  if (worst == Verdict::kFail) return ExitStatus::kFailed;
  return worst == Verdict::kError ? ExitStatus::kIncomplete : ExitStatus::kPassed;
}

std::map<std::string, FormatVerdict> judge_formats(const Result& result) {
  const std::vector<Evidence> all = gather(result);
  std::map<std::string, FormatVerdict> verdicts;
  for (const BlockFormat& format : kBlockFormats) {
    if (format.is_mx()) verdicts.emplace(format.title, judge_format(format, all, result));
  }
  return verdicts;
}

std::vector<std::string> missing_operations(const Description& target, const BlockFormat& format) {
  const std::vector<Evidence> all = gather({.target = target});
  std::vector<std::string> missing;
  for (const Need& need : needs_of(format)) {
    if (!is_offered(all, need)) missing.push_back(need.pattern);
  }
  return missing;
}

}  // namespace mxconform
