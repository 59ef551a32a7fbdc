#include "results/selection.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <set>

#include "results/declarations.hpp"
#include "suites/plan.hpp"

namespace mxconform {
namespace {

bool is_glob(const std::string& pattern) {
  return pattern.find_first_of("*?[") != std::string::npos;
}

bool respells(const std::string& pattern, const Operation* operation) {
  return operation != nullptr && !is_glob(pattern) &&
         parse_operation(pattern).sorted_name == operation->sorted_name;
}

// Every pattern must match something: a mistyped one would quietly drop what it was meant to test.
class Filter {
 public:
  explicit Filter(const std::vector<std::string>& patterns)
      : patterns_(patterns), unmatched_(patterns.begin(), patterns.end()) {}

  // An operation may be named in another spelling too.
  bool admits(const std::string& name, const Operation* operation = nullptr) {
    if (std::ranges::find(names_, name) == names_.end()) names_.push_back(name);
    bool admitted = patterns_.empty();
    for (const std::string& pattern : patterns_) {
      if (pattern == name || fnmatch(pattern.c_str(), name.c_str(), 0) == 0 ||
          respells(pattern, operation)) {
        unmatched_.erase(pattern);
        admitted = true;
      }
    }
    return admitted;
  }

  void finish(std::string_view option, std::string_view what, std::string_view remedy) const {
    if (unmatched_.empty()) return;
    const std::string& pattern = *unmatched_.begin();
    const std::string nearest = nearest_name(pattern, names_);
    throw InputError(
        "{} '{}' matches no {}; {}", option, pattern, what,
        nearest.empty() ? std::string(remedy) : fmt::format("did you mean '{}'?", nearest));
  }

  const std::vector<std::string>& names() const { return names_; }

 private:
  const std::vector<std::string>& patterns_;
  std::set<std::string> unmatched_;
  std::vector<std::string> names_;
};

std::vector<IndexRange> slices_of(const Case& plan, std::int64_t index) {
  if (index < 0) return plan.slices();
  const auto first = static_cast<std::uint64_t>(index);
  if (first >= plan.indices)
    throw InputError("--index {}: the case {} has the indices 0 to {}", index, plan.name,
                     plan.indices - 1);
  return {{first, first + 1}};
}

}  // namespace

bool selects(const Selection& selection, const std::string& operation) {
  const Operation parsed = parse_operation(operation);
  return Filter(selection.only).admits(operation, &parsed);
}

std::vector<std::string> named_in_full(const Selection& selection) {
  std::vector<std::string> names;
  std::set<std::string> spellings;
  for (const std::string& pattern : selection.only) {
    if (!is_glob(pattern) && spellings.insert(parse_operation(pattern).sorted_name).second)
      names.push_back(pattern);
  }
  return names;
}

std::vector<PlannedCase> select_cases(const Description& target, const Selection& selection) {
  const std::vector<Declaration> declarations = declarations_of(target);
  if (declarations.empty()) throw Unavailable("it offers no operation");
  Filter operations(selection.only);
  Filter cases(selection.cases);
  std::string not_offered;
  std::vector<PlannedCase> planned;
  for (std::size_t number = 0; number < declarations.size(); ++number) {
    const Declaration& declaration = declarations[number];
    const Operation& operation = declaration.operation;
    if (!operations.admits(operation.name, &operation)) continue;
    if (!target.operations[number].not_offered.empty()) {
      not_offered = fmt::format("{} is not offered: {}", operation.name,
                                target.operations[number].not_offered);
      continue;
    }
    std::vector<Case> plans =
        selection.input.empty()
            ? plan_cases(declaration, selection.seed)
            : std::vector{plan_input_case(declaration, selection.seed, selection.input)};
    if (plans.empty()) throw InputError("operation '{}': no case fits it", operation.name);
    for (std::size_t i = 0; i < plans.size(); ++i) {
      if (plans[i].tier > selection.tier || !cases.admits(plans[i].name)) continue;
      std::vector<IndexRange> slices = slices_of(plans[i], selection.index);
      planned.push_back({number, i, declaration, std::move(plans[i]), std::move(slices)});
    }
  }
  operations.finish("--only", "operation", "`mxconform list TARGET` prints them");
  if (cases.names().empty()) throw Unavailable(not_offered);
  cases.finish("--case", fmt::format("case at tier {}", name_of(selection.tier)),
               fmt::format("use one of: {}", fmt::join(cases.names(), ", ")));
  std::ranges::stable_sort(planned, {}, [](const PlannedCase& entry) { return entry.plan.tier; });
  return planned;
}

}  // namespace mxconform
