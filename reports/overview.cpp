#include "reports/overview.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "oracle/notation.hpp"
#include "reports/text.hpp"
#include "results/verdicts.hpp"

namespace mxconform {
namespace {

constexpr std::size_t kMostReasonsShown = 1;

// The style, and the words.
std::pair<std::string, std::string> outcome_of(const Result& result) {
  const ExitStatus status = exit_status_of(result);
  if (status == ExitStatus::kFailed) return {"fail", "fail"};
  if (status != ExitStatus::kPassed) return {"error", "incomplete"};
  const Verdict worst = std::ranges::max_element(result.cases, {}, &CaseResult::verdict)->verdict;
  if (worst == Verdict::kPass) return {"pass", "pass"};
  return {"warn", worst == Verdict::kWarn ? "pass with warnings" : "known faults only"};
}

std::vector<View> format_views(const Result& result) {
  std::vector<View> views;
  for (const BlockFormat& format : kBlockFormats) {
    const auto found = result.formats.find(std::string(format.title));
    if (found == result.formats.end()) continue;
    const auto& [conformance, reasons] = found->second;
    const auto rest = reasons.begin() + std::min(reasons.size(), kMostReasonsShown);
    views.push_back({{{"format", found->first},
                      {"conformance", std::string(name_of(conformance))},
                      {"more_count", grouped(reasons.end() - rest)}},
                     {{"reasons", lines({reasons.begin(), rest})},
                      {"more", lines({rest, reasons.end()})},
                      {"notes", lines(format_notes(result, format.title))}}});
  }
  return views;
}

}  // namespace

View overview(const Result& result) {
  std::uint64_t checked = 0;
  std::vector<View> errors;
  for (const CaseResult& finished : result.cases) {
    checked += finished.tally.checked;
    if (finished.is_complete()) continue;
    View& view = errors.emplace_back(View{{{"operation", finished.operation},
                                           {"origin", origin_text(result, finished)},
                                           {"case", finished.name},
                                           {"shortfall", shortfall_text(finished)}}});
    for (const SliceError& error : finished.errors)
      view.lists["accidents"].push_back({{{"text", error_text(error)}, {"replay", error.replay}}});
  }
  std::vector<View> objections;
  for (const Objection& objection : result.gate.objections) {
    objections.push_back({{{"verdict", std::string(name_of(objection.verdict))},
                           {"operation", objection.operation},
                           {"text", objection.message}}});
  }
  std::string tier(name_of(result.selection.tier));
  if (std::ranges::any_of(result.parts, [&](const Part& part) {
        return part.result.selection.tier > result.selection.tier;
      }))
    tier += " or above";
  const auto [verdict, outcome] = outcome_of(result);
  return {{{"name", result.target.name},
           {"version", result.target.version},
           {"argument", result.argument},
           {"verdict", verdict},
           {"outcome", outcome},
           {"machine", fmt::to_string(fmt::join(std::views::values(result.machine), ", "))},
           {"tier", tier},
           {"filter", filter_text(result.selection)},
           {"checked", grouped(checked)},
           {"unjudged", unjudged_text(unjudged_in(result.cases))},
           {"resumed", result.resumed ? "resumed" : ""},
           {"case_counts", case_counts_text(result)},
           {"seconds", fmt::format("{:.1f}", result.seconds)}},
          {{"formats", format_views(result)},
           {"errors", errors},
           {"lacks", lines(result.lacks)},
           {"objections", objections}}};
}

View fault_view(const Result& whole, const Fault& fault) {
  const Finding& finding = fault.finding();
  std::vector<View> sightings;
  for (const auto& [result, seen] : fault.sightings) {
    sightings.push_back({{{"case", result->name},
                          {"count", count_text(*result, *seen)},
                          {"diagnosis", seen->diagnosis}}});
  }
  return {{{"anchor", fault.anchor},
           {"verdict", whole.selection.strict || fails(finding.level) ? "fail" : "warn"},
           {"operation", fault.result().operation},
           {"mx_mark", std::string(mx_mark(fault.result().operation))},
           {"origin", origin_text(whole, fault.result())},
           {"case", fault.result().name},
           {"count", count_text(fault.result(), finding)},
           {"clause", clause_text(finding)},
           {"requirement", finding.requirement},
           {"example", finding.example.description},
           {"diagnosis", finding.diagnosis},
           {"ranges", finding.count > 1 ? ranges_text(finding) : ""},
           {"site", lone_input_text(finding)},
           {"known", fault.is_known() ? finding.known : ""},
           {"replay", finding.replay}},
          {{"sightings", sightings}}};
}

}  // namespace mxconform
