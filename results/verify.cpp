#include "results/verify.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "oracle/notation.hpp"
#include "results/combined.hpp"
#include "results/gate.hpp"
#include "results/hashes.hpp"
#include "results/machine.hpp"
#include "results/record_json.hpp"
#include "results/selection.hpp"
#include "results/verdicts.hpp"
#include "suites/core/tape.hpp"
#include "suites/diagnosis/behaviour.hpp"
#include "suites/plan.hpp"

namespace mxconform {
namespace {

// Empty if the outputs are not all there.
std::optional<Tally> judge_stored_outputs(const PlannedCase& planned, const Tally& stored) {
  std::optional<Tally> tally = play_back(planned.plan, stored.tapes);
  if (planned.plan.keeps == Case::Keeps::kMap) {
    const std::optional<Behaviour> behaviour = behaviour_in_map(planned.operation(), stored.map);
    if (!behaviour) return std::nullopt;
    tally = judge_again(planned.operation(), *behaviour);
    tally->map = stored.map;
  }
  // No stored output shows a written input, and a map shows no guard bytes.
  for (const Finding& finding : stored.findings) {
    if (!tally || !finding.breaks(clause::kStaysInOutput)) continue;
    const auto seen = std::ranges::find(tally->findings, finding.id, &Finding::id);
    if (seen == tally->findings.end()) {
      tally->findings.push_back(finding);
    } else if (seen->count < finding.count) {
      *seen = finding;
    }
  }
  if (tally) conclude(planned.operation(), planned.plan, *tally);
  return tally;
}

// The first part of a finding that differs; empty if none does.
std::string_view difference(const Finding& stored, const Finding& judged) {
  const auto ends = [](InputRange range) { return std::pair(range.first, range.last); };
  const auto shown = [](const Example& example) {
    return std::tie(example.input, example.got, example.permitted, example.description);
  };
  if (stored.clause != judged.clause || stored.level != judged.level ||
      stored.requirement != judged.requirement)
    return "clause";
  if (stored.count != judged.count || stored.unit != judged.unit) return "count";
  if (!std::ranges::equal(stored.ranges, judged.ranges, {}, ends, ends) ||
      stored.ranges_cut != judged.ranges_cut)
    return "range";
  if (shown(stored.example) != shown(judged.example)) return "example";
  if (stored.diagnosis != judged.diagnosis) return "diagnosis";
  return stored.digest == judged.digest ? "" : "digest";
}

std::set<std::string> answers(const Tally& tally) {
  std::set<std::string> all;
  for (const auto& [id, made] : tally.choices) {
    for (const auto& [value, chosen] : made.values)
      all.insert(
          fmt::format("{}\n{}\n{}\n{}\n{}", id, made.clause, made.topic, value, chosen.text));
  }
  return all;
}

std::string difference(const Tally& stored, const Tally& judged) {
  if (stored.checked != judged.checked || stored.wrong != judged.wrong) {
    return fmt::format("it says {} wrong of {}, and its outputs give {} of {}",
                       grouped(stored.wrong), grouped(stored.checked), grouped(judged.wrong),
                       grouped(judged.checked));
  }
  if (stored.not_judged() != judged.not_judged()) {
    return fmt::format("it says that {} were not judged, and its outputs give {}",
                       grouped(stored.not_judged()), grouped(judged.not_judged()));
  }
  for (const Finding& finding : judged.findings) {
    const auto same = std::ranges::find(stored.findings, finding.id, &Finding::id);
    if (same == stored.findings.end())
      return fmt::format("its outputs break {}, and it does not say so", finding.clause);
    if (const std::string_view part = difference(*same, finding); !part.empty())
      return fmt::format("a finding's {} does not follow from its outputs", part);
  }
  if (stored.findings.size() != judged.findings.size())
    return "it has a finding that its outputs do not show";
  if (answers(stored) != answers(judged)) return "its choices do not follow from its outputs";
  if (stored.counters != judged.counters) return "its counters do not follow from its outputs";
  const auto step = [](const MapStep& entry) { return std::tie(entry.input, entry.outputs); };
  return std::ranges::equal(stored.map, judged.map, {}, step, step)
             ? ""
             : "its map does not follow from its outputs";
}

// What can be told without its outputs. Empty if the case agrees with itself and with the plan.
std::string contradiction(const PlannedCase& planned, const CaseResult& stored,
                          const Result& result) {
  const Tally& tally = stored.tally;
  if (stored.planned != planned.plan.planned) {
    return fmt::format("it says that {} were planned, and the plan has {}", grouped(stored.planned),
                       grouped(planned.plan.planned));
  }
  if (stored.tier != planned.plan.tier || !stored.inputs_of.empty() ||
      stored.not_run != planned.plan.not_run)
    return "its tier or its limits are not the plan's";
  if (tally.checked > stored.planned || tally.not_judged() > stored.planned - tally.checked ||
      tally.wrong > tally.checked || (tally.wrong > 0 && tally.findings.empty()))
    return "its counts contradict each other";
  const auto is_known = [](const Finding& finding) { return !finding.known.empty(); };
  if (!result.gate.has_baseline && std::ranges::any_of(tally.findings, is_known))
    return "it has a known fault, and the run had no baseline";
  const Verdict verdict = verdict_of(stored, result.selection.strict);
  if (verdict == stored.verdict) return "";
  return fmt::format("its verdict is {}, and its findings and counts give {}",
                     name_of(stored.verdict), name_of(verdict));
}

struct CaseCheck {
  const PlannedCase* planned;
  const CaseResult* stored;
  bool judged = false;
  std::vector<Objection> objections;

  void object(Verdict verdict, const std::string& message) {
    if (message.empty()) return;
    objections.push_back(
        {verdict, planned->operation().name, fmt::format("{}: {}", planned->plan.name, message)});
  }

  void run(const Result& result) {
    if (stored == nullptr) return object(Verdict::kError, "this planned case is missing");
    object(Verdict::kFail, contradiction(*planned, *stored, result));
    if (planned->plan.keeps == Case::Keeps::kNothing) return;
    try {
      const std::optional<Tally> again = judge_stored_outputs(*planned, stored->tally);
      if (!again) return object(Verdict::kError, "its map or its stored outputs are missing");
      judged = true;
      object(Verdict::kFail, difference(stored->tally, *again));
    } catch (const std::runtime_error& error) {
      object(Verdict::kFail, error.what());
    }
  }
};

// `result` has every planned case, with those that were missing as errors.
void check_formats(const Result& result, bool none_missing, std::vector<Objection>& objections) {
  const std::map<std::string, FormatVerdict> judged = judge_formats(result);
  if (judged.size() != result.formats.size())
    objections.push_back({Verdict::kFail, "", "it does not list the MX formats"});
  for (const auto& [format, verdict] : judged) {
    const auto stored = result.formats.find(format);
    if (stored != result.formats.end() && stored->second.conformance == verdict.conformance &&
        (stored->second.reasons == verdict.reasons || !none_missing))
      continue;
    objections.push_back({Verdict::kFail, "",
                          fmt::format("{}: its verdict does not follow; the cases give {}", format,
                                      name_of(verdict.conformance))});
  }
  for (const Objection& unmet : unmet_requirements(result)) {
    if (std::ranges::count(result.gate.objections, unmet.message, &Objection::message) == 0)
      objections.push_back({Verdict::kFail, "", "its gate does not say that " + unmet.message});
  }
}

// Each part as the run that it was, and then the joining.
Verification verify_combined(const Result& combined) {
  Verification all;
  std::vector<Part> parts = parts_of(combined);
  for (std::size_t number = 1; number <= parts.size(); ++number) {
    const Result& run = parts[number - 1].result;
    const auto object = [&](const Objection& objection) {
      all.objections.push_back({objection.verdict, objection.operation,
                                fmt::format("part {}: {}", number, objection.message)});
    };
    if (const std::string reason = why_no_part(run); !reason.empty()) {
      object({Verdict::kFail, "", reason});
    } else if (std::ranges::all_of(run.target.operations, [&](const OfferedOperation& offered) {
                 return label_of(run, offered) == kRecordedFile;
               })) {
      all.on_trust[fmt::format("part {} (a {})", number, kRecordedFile)] = 1;
    } else {
      const Verification own = verify(run);
      std::ranges::for_each(own.objections, object);
      all.cases_judged += own.cases_judged;
      all.checks_judged += own.checks_judged;
      for (const auto& [name, count] : own.on_trust) all.on_trust[name] += count;
    }
  }
  if (all.cases_judged == 0)
    all.objections.push_back(
        {Verdict::kError, "", "no part keeps outputs that can be judged again"});
  const Result again = combine(
      {combined.target.name, combined.target.version, combined.gate.required, combined.meta},
      std::move(parts));
  if (to_json_text(again) != to_json_text(combined))
    all.objections.push_back(
        {Verdict::kFail, "", "the combined result does not follow from its parts"});
  return all;
}

}  // namespace

Verification verify(const Result& result) {
  if (result.suite_version != MXCONFORM_VERSION) {
    return {
        {{Verdict::kError, "",
          fmt::format("it was made by mxconform {}, and this is {}; verify it with that version",
                      result.suite_version, MXCONFORM_VERSION)}}};
  }
  if (!result.parts.empty()) return verify_combined(result);
  if (result.selection.is_shard())
    return {{{Verdict::kError, "", "it is one shard; verify what `merge` makes of them all"}}};
  if (result.plan_sha256.empty())
    return {
        {{Verdict::kError, "", "it has no plan; for a result of `check`, check the file again"}}};

  if (result.selection.index >= 0)
    return {{{Verdict::kError, "", "it is one batch (--index), which is no whole case"}}};

  Verification verification;
  std::vector<Objection>& objections = verification.objections;
  for (const std::string& lack : result.lacks) objections.push_back({Verdict::kError, "", lack});
  const std::vector<PlannedCase> plan = select_cases(result.target, result.selection);
  if (sha256_of_plan(plan, result.selection.seed) != result.plan_sha256 ||
      result.specification != kSpecificationRevision || result.is_lenient ||
      result.known_choices != ids_of_choices())
    objections.push_back({Verdict::kFail, "", "its plan is not the one that its selection gives"});

  std::map<std::pair<std::string, std::string>, const CaseResult*> stored;
  for (const CaseResult& finished : result.cases)
    stored[{finished.operation, finished.name}] = &finished;
  Result whole = result;
  std::vector<CaseCheck> checks;
  for (const PlannedCase& planned : plan) {
    const CaseResult* found = stored[{planned.operation().name, planned.plan.name}];
    checks.push_back({&planned, found});
    if (found == nullptr) whole.cases.push_back({planned.operation().name, planned.plan.name});
  }
  if (whole.cases.size() != plan.size())
    objections.push_back({Verdict::kFail, "", "it has a case twice, or one that was not planned"});

  // The cases of one operation share caches, so they stay on one thread.
  on_every_core(result.target.operations.size(), [&](std::size_t number) {
    for (CaseCheck& check : checks) {
      if (check.planned->operation_number == number) check.run(result);
    }
  });
  for (const CaseCheck& check : checks) {
    objections.insert(objections.end(), check.objections.begin(), check.objections.end());
    if (check.judged) {
      ++verification.cases_judged;
      verification.checks_judged += check.stored->tally.checked;
    } else {
      ++verification.on_trust[check.planned->plan.name];
    }
  }
  check_formats(whole, whole.cases.size() == result.cases.size(), objections);
  return verification;
}

}  // namespace mxconform
