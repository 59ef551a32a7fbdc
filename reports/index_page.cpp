#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "reports/overview.hpp"
#include "reports/pages.hpp"
#include "reports/text.hpp"

namespace mxconform {
namespace {

// The results of one operation: for each target, one for each of its routes.
using Row = std::vector<std::vector<const OperationResult*>>;

// "encode/f32/e4m3/sat:as=x2" is the route "x2" to "encode/f32/e4m3/sat".
std::pair<std::string, std::string> operation_and_route(const Operation& operation) {
  std::vector<std::string> parts;
  std::string route;
  for (const std::string& part : split(operation.sorted_name, ':')) {
    if (part.starts_with("as=")) {
      route = part.substr(3);
    } else {
      parts.push_back(part);
    }
  }
  return {fmt::to_string(fmt::join(parts, ":")), route};
}

// The verdicts differ, or the faults, or a choice that both had to make.
bool disagree(const Row& row) {
  std::map<std::string, std::set<std::string>> answers;
  for (const auto& routes : row) {
    for (const OperationResult* result : routes) {
      std::string faults(name_of(result->verdict));
      for (const Fault& fault : result->faults) faults += fault.finding().id;
      answers[""].insert(faults);
      for (const Fault& fault : result->faults) {
        for (const auto& [finished, finding] : fault.sightings)
          answers[finished->name + finding->id].insert(std::to_string(finding->digest));
      }
      for (const auto& [id, made] : result->choices) {
        std::string values;
        for (const auto& [value, chosen] : made.values) values += value + " ";
        answers[id].insert(values);
      }
    }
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
  choices.reserve(result.choices.size());
  for (const auto& [id, made] : result.choices)
    choices.push_back(fmt::format("{}: {}", made.topic, choice_text(made)));
  view.texts["choices"] = fmt::to_string(fmt::join(choices, "\n"));
  return view;
}

}  // namespace

std::string index_html(std::span<const IndexEntry> entries) {
  View page;
  std::vector<const IndexEntry*> ran;
  std::vector<std::vector<OperationResult>> operations;
  for (const IndexEntry& entry : entries) {
    if (!entry.result) {
      page.lists["unavailable"].push_back(
          {{{"argument", entry.argument}, {"problem", entry.problem}}});
      continue;
    }
    page.lists["targets"].emplace_back(overview(*entry.result)).texts["folder"] = entry.folder;
    ran.push_back(&entry);
    operations.push_back(by_operation(entry.result->cases));
  }
  for (const BlockFormat& format : kBlockFormats) {
    if (format.is_mx()) page.lists["titles"].push_back({{{"text", std::string(format.title)}}});
  }

  std::map<std::pair<Kind, std::string>, Row> rows;
  for (std::size_t target = 0; target < ran.size(); ++target) {
    for (const OperationResult& result : operations[target]) {
      Row& row = rows[{result.operation.kind, operation_and_route(result.operation).first}];
      row.resize(ran.size());
      row[target].push_back(&result);
    }
  }
  std::size_t disagreements = 0;
  for (const auto& [key, row] : rows) {
    const bool differs = disagree(row);
    disagreements += differs ? 1 : 0;
    View& view = page.lists["rows"].emplace_back(
        View{{{"operation", key.second}, {"differs", differs ? "differs" : ""}}});
    for (std::size_t target = 0; target < ran.size(); ++target) {
      View& cell = view.lists["cells"].emplace_back();
      for (const OperationResult* result : row[target])
        cell.lists["routes"].push_back(route_view(*result, ran[target]->folder));
    }
  }
  page.texts = {{"target_count", std::to_string(entries.size())},
                {"disagreements", std::to_string(disagreements)}};
  return render("index.html", page);
}

}  // namespace mxconform
