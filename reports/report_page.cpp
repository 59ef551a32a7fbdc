#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "oracle/notation.hpp"
#include "reports/overview.hpp"
#include "reports/pages.hpp"
#include "reports/pictures.hpp"
#include "reports/text.hpp"
#include "results/combined.hpp"
#include "spec/conformance.hpp"
#include "suites/products/judge.hpp"

namespace mxconform {
namespace {

// A comment on a pull request holds 65,536 characters.
constexpr std::size_t kMostInSummary = 20;
// So that the page stays small and quick, however much is wrong.
constexpr std::size_t kMostIllustrated = 40;

std::vector<View> pairs(const std::map<std::string, std::string>& values) {
  std::vector<View> views;
  for (const auto& [key, value] : values) views.push_back({{{"key", key}, {"value", value}}});
  return views;
}

View clause_cell(const Subject& row, const BlockFormat& format,
                 const std::vector<OperationResult>& operations) {
  const OperationResult* worst = nullptr;
  const Fault* gravest = nullptr;
  for (const OperationResult& result : operations) {
    if (!speaks_to(result.operation, row, format)) continue;
    if (worst == nullptr || result.verdict > worst->verdict) worst = &result;
    for (const Fault& fault : result.faults) {
      if (gravest == nullptr || fault.finding().level < gravest->finding().level) gravest = &fault;
    }
  }
  if (worst == nullptr) return {{{"verdict", ""}}};
  const bool blames = gravest != nullptr && worst->verdict != Verdict::kError;
  return {{{"verdict", std::string(name_of(worst->verdict))},
           {"anchor", blames ? gravest->anchor : worst->anchor},
           {"level", blames ? std::string(name_of(gravest->finding().level)) : ""}}};
}

// What the run showed of each clause, for each MX format.
std::vector<View> clause_table(const std::vector<OperationResult>& operations) {
  std::vector<View> rows;
  for (const Subject& row : kSubjects) {
    View& view = rows.emplace_back(
        View{{{"subject", std::string(row.title)}, {"clause", std::string(row.clause)}}});
    for (const BlockFormat& format : kBlockFormats) {
      if (format.is_mx()) view.lists["cells"].push_back(clause_cell(row, format, operations));
    }
  }
  return rows;
}

// One row for each thing chosen, with the operations that chose it.
std::vector<View> statement(const std::vector<OperationResult>& operations) {
  std::map<std::array<std::string, 3>, std::vector<View>> choosers;
  for (const OperationResult& result : operations) {
    for (const auto& [id, made] : result.choices) {
      choosers[{made.clause, made.topic, choice_text(made)}].push_back(
          {{{"operation", result.operation.name}, {"anchor", result.anchor}}});
    }
  }
  std::vector<View> rows;
  for (const auto& [choice, names] : choosers) {
    rows.push_back({{{"clause", choice[0]},
                     {"topic", choice[1]},
                     {"chosen", choice[2]},
                     {"many", names.size() > 2 ? grouped(names.size()) : ""}},
                    {{"choosers", names}}});
  }
  return rows;
}

View operation_view(const OperationResult& result, const Result& whole) {
  const CaseResult& first = *result.cases.front();
  const OfferedOperation* offered = first.part == 0 ? offer_behind(whole, first) : nullptr;
  View view{{{"operation", result.operation.name},
             {"anchor", result.anchor},
             {"verdict", std::string(name_of(result.verdict))},
             {"checked", grouped(result.checked)},
             {"unjudged", unjudged_text(result.not_judged)},
             {"engine", offered == nullptr ? "" : offered->engine},
             {"origin", origin_text(whole, first)},
             {"not_mx", is_mx(result.operation) ? "" : "not MX"}}};
  view.lists["figures"] = pictures_of(result);
  for (const CaseResult* finished : result.cases) {
    std::vector<std::string> notes;
    if (!finished->not_run.empty()) notes.push_back("not run: " + finished->not_run);
    for (const auto& [name, count] : finished->tally.counters) {
      if (!name.starts_with(kErrorCounter))
        notes.push_back(fmt::format("{}: {}", name, grouped(count)));
    }
    view.lists["cases"].push_back({{{"case", finished->name},
                                    {"verdict", std::string(name_of(finished->verdict))},
                                    {"coverage", coverage_text(*finished)},
                                    {"notes", fmt::to_string(fmt::join(notes, "; "))}}});
  }
  return view;
}

std::vector<View> illustrated_faults(const Result& result,
                                     const std::vector<OperationResult>& operations) {
  StoredPlan plan(result);
  std::vector<View> views;
  for (const Fault* fault : gravest_first(operations)) {
    View& view = views.emplace_back(fault_view(result, *fault));
    if (views.size() > kMostIllustrated) continue;
    const auto owner = std::ranges::find_if(operations, [&](const OperationResult& candidate) {
      return std::ranges::count(candidate.cases, &fault->result()) > 0;
    });
    view.lists["figures"] = pictures_of(*owner, *fault, plan);
  }
  return views;
}

std::vector<View> part_views(const Result& combined) {
  std::vector<View> views;
  for (const auto& [run, result_sha256, in_full] : combined.parts) {
    const std::size_t number = views.size() + 1;
    std::set<std::string_view> labels;
    for (const CaseResult& finished : combined.cases) {
      if (finished.part == number) labels.insert(label_of(combined, finished));
    }
    std::map<std::string, std::string> details = run.target.facts;
    details.insert(run.machine.begin(), run.machine.end());
    views.push_back({{{"number", std::to_string(number)},
                      {"title", title_text(run)},
                      {"labels", fmt::to_string(fmt::join(labels, ", "))},
                      {"sampled", in_full ? "" : "not in full"},
                      {"filter", filter_text(run.selection)},
                      {"argument", run.argument},
                      {"suite_version", run.suite_version},
                      {"result_sha256", result_sha256},
                      {"adapter_sha256", run.adapter_sha256},
                      {"plan_sha256", run.plan_sha256}},
                     {{"facts", pairs(details)}, {"meta", pairs(run.meta)}}});
  }
  return views;
}

}  // namespace

std::string report_html(const Result& result) {
  const std::vector<OperationResult> operations = by_operation(result.cases);
  View page = overview(result);
  page.texts.insert(
      {{"suite_version", result.suite_version},
       {"specification", result.specification},
       {"seed", std::to_string(result.selection.seed)},
       {"adapter_sha256", result.adapter_sha256},
       {"plan_sha256", result.plan_sha256},
       {"is_verifiable", result.plan_sha256.empty() && result.parts.empty() ? "" : "yes"}});
  page.lists["facts"] = pairs(result.target.facts);
  page.lists["meta"] = pairs(result.meta);
  page.lists["parts"] = part_views(result);
  page.lists["clauses"] = clause_table(operations);
  page.lists["choices"] = statement(operations);
  page.lists["faults"] = illustrated_faults(result, operations);
  for (const OperationResult& operation : operations)
    page.lists["operations"].push_back(operation_view(operation, result));
  for (const OfferedOperation& offered : result.target.operations) {
    if (offered.not_offered.empty()) continue;
    page.lists["not_offered"].push_back({{{"key", offered.name}, {"value", offered.not_offered}}});
  }
  return render("report.html", page);
}

std::string summary_markdown(const Result& result) {
  const std::vector<OperationResult> operations = by_operation(result.cases);
  View page = overview(result);
  page.lists["parts"] = part_views(result);
  for (const Fault* fault : gravest_first(operations))
    page.lists["faults"].push_back(fault_view(result, *fault));
  for (const std::string list : {"lacks", "objections", "faults", "errors"}) {
    std::vector<View>& items = page.lists[list];
    if (items.size() <= kMostInSummary) continue;
    page.texts["more_" + list] = grouped(items.size() - kMostInSummary);
    items.resize(kMostInSummary);
  }
  return render("summary.md", page);
}

}  // namespace mxconform
