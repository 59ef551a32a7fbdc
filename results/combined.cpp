#include "results/combined.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "results/gate.hpp"
#include "results/selection.hpp"
#include "results/shards.hpp"
#include "results/verdicts.hpp"

namespace mxconform {
namespace {

bool has_every_planned_case(const Result& run) {
  std::set<std::tuple<std::string, std::string, std::uint64_t>> held;
  for (const CaseResult& finished : run.cases)
    held.emplace(finished.operation, finished.name, finished.planned);
  try {
    return std::ranges::all_of(
        select_cases(run.target, run.selection), [&](const PlannedCase& planned) {
          return held.contains({planned.operation().name, planned.plan.name, planned.plan.planned});
        });
  } catch (const std::runtime_error&) {
    return false;  // its selection does not fit its target
  }
}

// Another version planned other cases. A file has no plan; its tier says what it covers.
bool is_in_full(const Result& run) {
  if (run.suite_version != MXCONFORM_VERSION || run.selection.tier < Tier::kFull ||
      !run.selection.keeps_every_case())
    return false;
  return std::ranges::all_of(
             run.target.operations,
             [](const OfferedOperation& offered) { return offered.engine == kRecordedEngine; }) ||
         has_every_planned_case(run);
}

// What a part's baseline objects to stands. What it was required to be is asked of the whole.
void join_gate(const Result& run, const std::string& prefix, Gate& gate) {
  gate.has_baseline |= run.gate.has_baseline;
  for (const std::string& format : run.gate.required) {
    if (std::ranges::count(gate.required, format) == 0) gate.required.push_back(format);
  }
  const std::vector<Objection> unmet = unmet_requirements(run);
  for (const Objection& objection : run.gate.objections) {
    if (std::ranges::count(unmet, objection.message, &Objection::message) > 0) continue;
    gate.objections.push_back({objection.verdict, objection.operation, prefix + objection.message});
  }
}

}  // namespace

const OfferedOperation* offer_behind(const Result& run, const CaseResult& finished) {
  const std::vector<OfferedOperation>& operations = run.target.operations;
  const auto found = std::ranges::find(operations, finished.operation, &OfferedOperation::name);
  return found == operations.end() || !found->not_offered.empty() ? nullptr : &*found;
}

std::string why_no_part(const Result& result) {
  if (!result.parts.empty()) return "it is a combined result itself; name its parts";
  if (result.selection.is_shard()) {
    return fmt::format("it is shard {}; merge the shards first, without --product",
                       shard_text(result.selection.shard));
  }
  if (result.specification != kSpecificationRevision)
    return fmt::format("it was judged against {}", result.specification);
  if (result.cases.empty()) return "it has no case";
  for (const CaseResult& finished : result.cases) {
    if (offer_behind(result, finished) == nullptr)
      return fmt::format("it has a case of {}, which it does not offer", finished.operation);
  }
  return "";
}

Result combine(const CombinedOptions& options, std::vector<Part> parts) {
  Result combined{MXCONFORM_VERSION,
                  std::string(kSpecificationRevision),
                  options.name,
                  {options.name, options.version}};
  combined.selection = {.tier = Tier::kDeep, .seed = parts.front().result.selection.seed};
  combined.meta = options.meta;
  combined.gate.required = options.required;
  for (std::size_t number = 1; number <= parts.size(); ++number) {
    Result& run = parts[number - 1].result;
    const std::string prefix = fmt::format("part {}: ", number);
    parts[number - 1].in_full = is_in_full(run);
    combined.selection.tier = std::min(combined.selection.tier, run.selection.tier);
    combined.selection.strict |= run.selection.strict;
    combined.resumed |= run.resumed;
    combined.seconds += run.seconds;
    for (const OfferedOperation& offered : run.target.operations)
      combined.target.operations.emplace_back(offered).part = number;
    for (CaseResult& finished : run.cases)
      combined.cases.emplace_back(std::move(finished)).part = number;
    run.cases.clear();
    for (const std::string& lack : run.lacks) combined.lacks.push_back(prefix + lack);
    join_gate(run, prefix, combined.gate);
  }
  combined.machine = joint_values(parts, [](const Part& part) { return part.result.machine; });
  combined.parts = std::move(parts);
  for (CaseResult& finished : combined.cases)
    finished.verdict = verdict_of(finished, combined.selection.strict);
  combined.formats = judge_formats(combined);
  for (const Objection& unmet : unmet_requirements(combined))
    combined.gate.objections.push_back(unmet);
  return combined;
}

std::vector<Part> parts_of(const Result& combined) {
  std::vector<Part> parts = combined.parts;
  for (const CaseResult& finished : combined.cases) {
    Result& run = parts[finished.part - 1].result;
    CaseResult& own = run.cases.emplace_back(finished);
    own.part = 0;
    own.verdict = verdict_of(own, run.selection.strict);
  }
  return parts;
}

std::string_view label_of(const Result& run, const OfferedOperation& offered) {
  // No adapter took part, whatever the engine says.
  if (offered.engine == kRecordedEngine || run.adapter_sha256.empty()) return kRecordedFile;
  if (offered.engine == "hardware") return "silicon";
  if (offered.engine == "simulation") return "simulation";
  return offered.engine == "software" || run.target.device_count == 0 ? "software" : "device";
}

std::string_view label_of(const Result& combined, const CaseResult& finished) {
  const Result& run = combined.run_of(finished.part);
  const OfferedOperation* offered = offer_behind(run, finished);
  return offered == nullptr ? "" : label_of(run, *offered);
}

}  // namespace mxconform
