#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "reports/overview.hpp"
#include "reports/pages.hpp"
#include "reports/text.hpp"

namespace mxconform {
namespace {

// The results of one operation: one for each route of each target, with that target's column.
using Row = std::vector<std::pair<std::size_t, OperationResult>>;

// "encode/f32/e4m3/sat:as=x2" is the route "x2" to "encode/f32/e4m3/sat".
std::pair<std::string, std::string> operation_and_route(const Operation& operation) {
  constexpr std::string_view kRoute = ":as=";
  std::string name = operation.sorted_name;
  const std::size_t start = name.find(kRoute);
  if (start == std::string::npos) return {name, ""};
  const std::string option = name.substr(start, name.find(':', start + 1) - start);
  return {name.erase(start, option.size()), option.substr(kRoute.size())};
}

// The verdicts differ, or the faults, or a choice that both had to make.
bool disagree(const Row& row) {
  std::map<std::string, std::set<std::string>> answers;
  for (const auto& [column, result] : row) {
    std::string faults(name_of(result.verdict));
    for (const Fault& fault : result.faults) {
      faults += fault.finding().id;
      for (const auto& [finished, finding] : fault.sightings)
        answers[finished->name + finding->id].insert(std::to_string(finding->digest));
    }
    answers[""].insert(faults);
    for (const auto& [id, made] : result.choices)
      answers[id].insert(fmt::to_string(fmt::join(std::views::keys(made.values), " ")));
  }
  return std::ranges::any_of(answers, [](const auto& entry) { return entry.second.size() > 1; });
}

View route_view(const OperationResult& result, const std::string& folder) {
  View view{{{"folder", folder},
             {"anchor", result.faults.empty() ? result.anchor : result.faults.front().anchor},
             {"verdict", std::string(name_of(result.verdict))},
             {"route", operation_and_route(result.operation).second}}};
  for (const Fault& fault : result.faults) {
    view.lists["faults"].push_back({{{"anchor", fault.anchor},
                                     {"clause", fault.finding().clause},
                                     {"example", fault.finding().example.description}}});
  }
  std::vector<std::string> choices;
  for (const auto& [id, made] : result.choices)
    choices.push_back(fmt::format("{}: {}", made.topic, choice_text(made)));
  view.texts["choices"] = fmt::to_string(fmt::join(choices, "\n"));
  return view;
}

}  // namespace

std::string index_html(std::span<const IndexEntry> entries) {
  View page;
  std::vector<std::string> folders;  // by column
  std::map<std::pair<Kind, std::string>, Row> rows;
  for (const IndexEntry& entry : entries) {
    if (!entry.result) {
      page.lists["unavailable"].push_back(
          {{{"argument", entry.argument}, {"problem", entry.problem}}});
      continue;
    }
    page.lists["targets"].emplace_back(overview(*entry.result)).texts["folder"] = entry.folder;
    for (OperationResult& result : by_operation(entry.result->cases)) {
      Row& row = rows[{result.operation.kind, operation_and_route(result.operation).first}];
      row.emplace_back(folders.size(), std::move(result));
    }
    folders.push_back(entry.folder);
  }
  for (const BlockFormat& format : kBlockFormats) {
    if (format.is_mx()) page.lists["titles"].push_back({{{"text", std::string(format.title)}}});
  }

  std::size_t disagreements = 0;
  for (const auto& [key, row] : rows) {
    const bool differs = disagree(row);
    disagreements += differs ? 1 : 0;
    std::vector<View> cells(folders.size());
    for (const auto& [column, result] : row)
      cells[column].lists["routes"].push_back(route_view(result, folders[column]));
    page.lists["rows"].push_back(
        {{{"operation", key.second}, {"differs", differs ? "differs" : ""}}, {{"cells", cells}}});
  }
  page.texts = {{"target_count", std::to_string(entries.size())},
                {"disagreements", std::to_string(disagreements)}};
  return render("index.html", page);
}

}  // namespace mxconform
