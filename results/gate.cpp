#include "results/gate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "oracle/notation.hpp"
#include "results/declarations.hpp"
#include "results/selection.hpp"
#include "suites/core/digest.hpp"
#include "suites/diagnosis/pattern.hpp"
#include "suites/plan.hpp"

namespace mxconform {
namespace {

constexpr std::string_view kHardware = "hardware";

template <class Map>
std::set<typename Map::key_type> keys_of_either(const Map& first, const Map& second) {
  std::set<typename Map::key_type> keys;
  for (const Map* map : {&first, &second}) {
    for (const auto& entry : *map) keys.insert(entry.first);
  }
  return keys;
}

// By operation that has run: the cases of its plan that the run has not judged anew.
using LeftCases = std::map<std::string, std::set<std::string>>;

// "p3: sign magnitude, 5 + 2 bits, bias 16, 0 NaNs on top, Inf, NaN for -0"
std::string own_formats_text(const Operation& operation) {
  std::vector<std::string> texts;
  for (const FormatDefinition& definition : defined_formats()) {
    const Format* format = &define_format(definition);
    const auto names = [&](const Operand& operand) {
      return operand.element == format ||
             (operand.block != nullptr && operand.block->scale == format);
    };
    if (!names(operation.a) && !names(operation.b)) continue;
    texts.push_back(fmt::format(
        "{}: sign {}, {} + {} bits, bias {}, {} NaNs on top{}{}", format->name,
        name_of(definition.sign), format->exponent_bits, format->mantissa_bits, format->bias,
        format->specials.nan_magnitudes, format->has_infinity() ? ", Inf" : "",
        format->specials.minus_zero_is_nan ? ", NaN for -0" : ""));
  }
  std::ranges::sort(texts);
  return fmt::to_string(fmt::join(texts, "; "));
}

// A case that has not run is listed too, since a fault that shows there is not accepted unseen.
// One that mxconform has gained or resized since is left until it runs.
void update_plan(const Declaration& declaration, std::uint64_t seed, KnownOperation& known,
                 std::set<std::string>& planned) {
  const auto& [rows, length, columns, alignment, contiguous] = declaration.shapes;
  const std::string declared = fmt::format(
      "{:016x}", digest_of(std::array<std::uint64_t, 11>{
                     rows.multiple, rows.most, length.multiple, length.most, columns.multiple,
                     columns.most, alignment, contiguous != 0, declaration.batch,
                     declaration.finds_steps, declaration.on_device}));
  const bool is_anew =
      known.cases.empty() || (!known.declared.empty() && known.declared != declared);
  std::map<std::string, std::uint64_t> cases;
  for (const Case& plan : plan_cases(declaration, seed)) {
    planned.insert(plan.name);
    if (is_anew || known.cases.contains(plan.name))
      cases[plan.name] = is_anew ? plan.planned : known.cases.at(plan.name);
  }
  known.cases = std::move(cases);
  known.declared = declared;
  known.formats = own_formats_text(declaration.operation);
}

LeftCases update_operations(const Result& result, Baseline& baseline) {
  std::map<std::string, std::size_t> offered;  // with their numbers in the description
  for (std::size_t i = 0; i < result.target.operations.size(); ++i) {
    const OfferedOperation& operation = result.target.operations[i];
    if (operation.not_offered.empty()) offered[operation.name] = i;
  }
  std::erase_if(baseline.operations, [&](const auto& entry) {
    return !offered.contains(entry.first) && selects(result.selection, entry.first);
  });

  struct Seen {
    Choices choices;
    bool is_partial = false;
  };
  std::map<std::pair<std::string, Tier>, Seen> groups;
  LeftCases left;
  for (const CaseResult& finished : result.cases) {
    KnownOperation& known = baseline.operations[finished.operation];
    if (!left.contains(finished.operation)) {
      const std::size_t number = offered.at(finished.operation);
      known.engine = result.target.operations[number].engine;
      update_plan(declaration_of(result.target, number), result.selection.seed, known,
                  left[finished.operation]);
    }
    if (finished.is_complete()) {
      known.cases[finished.name] = finished.planned;
      left[finished.operation].erase(finished.name);
    }
    Seen& seen = groups[{finished.operation, finished.tier}];
    seen.is_partial |= !finished.is_complete() || !result.selection.keeps_every_case();
    for (const auto& [id, made] : finished.tally.choices) {
      for (const auto& [value, chosen] : made.values) seen.choices[id].insert(value);
    }
  }
  for (auto& [group, seen] : groups) {
    const auto& [operation, tier] = group;
    KnownOperation& known = baseline.operations[operation];
    if (known.unrepeatable) continue;
    if (!seen.is_partial) {
      known.choices[tier] = seen.choices;
    } else {
      for (auto& [id, values] : seen.choices) known.choices[tier][id].merge(values);
    }
  }
  bool renewed_all = true;
  for (const auto& [operation, known] : baseline.operations) {
    for (const auto& [tier, choices] : known.choices)
      renewed_all &= groups.contains({operation, tier}) && !groups.at({operation, tier}).is_partial;
  }
  if (renewed_all) baseline.known_choices = ids_of_choices();
  return left;
}

bool shows(const KnownFault& known) {
  return std::ranges::any_of(known.cases, [](const auto& entry) { return entry.second.count > 0; });
}

// An unrepeatable fault with every count 0.
bool is_uncounted(const KnownFault& known) {
  return known.unrepeatable && !known.cases.empty() && !shows(known);
}

// An operation in a baseline, and after an update.
struct Revision {
  const KnownOperation& before;
  const KnownOperation& after;

  // mxconform has gained or resized the case, so what it shows now says nothing of the target. A
  // plan that the adapter has changed is no such excuse.
  bool has_other_inputs(const std::string& case_name) const {
    if (!before.declared.empty() && before.declared != after.declared) return false;
    const std::uint64_t planned = value_at(before.cases, case_name);
    return !before.cases.contains(case_name) ||
           (planned != 0 && planned != value_at(after.cases, case_name));
  }
  // A fault may list a case that its operation does not.
  bool pins(const KnownFault& known, const std::string& case_name) const {
    return !has_other_inputs(case_name) ||
           (known.cases.contains(case_name) && !before.cases.contains(case_name));
  }
};

Revision revision_of(const Baseline& before, const Baseline& after, const std::string& operation) {
  return {value_at(before.operations, operation), value_at(after.operations, operation)};
}

// How far the count of an unrepeatable fault may move. A share allows for another order of
// summation, and four standard deviations of the difference of two Poisson counts for chance.
bool is_within_margin(std::uint64_t recorded, std::uint64_t seen) {
  const auto was = static_cast<double>(recorded);
  const auto is = static_cast<double>(seen);
  return std::abs(is - was) <= was / 4 + 4 * std::sqrt(was + is);
}

bool is_same(const KnownFault& known, Signature recorded, Signature seen) {
  return known.unrepeatable ? is_within_margin(recorded.count, seen.count) : recorded == seen;
}

// None for a product, whose pattern tells little but K, or for a property's one shrunk example.
std::optional<Place> place_of(const CaseResult& result, const Finding& finding) {
  const auto [least, most] = finding.pattern.magnitudes;
  if (least > most || result.unit == kTrialUnit ||
      !suite_of(parse_operation(result.operation)).has_input_patterns)
    return std::nullopt;
  return Place{finding.pattern.traits, least, most};
}

// A fault's wrong results in several cases together.
struct Spread {
  Pattern pattern;
  std::uint64_t count = 0;
  std::size_t cases = 0;

  void add(std::uint64_t wrong, const Place& place) {
    pattern.narrow({place.traits, {place.least, place.most}});
    count += wrong;
    ++cases;
  }
  // A race strikes a few inputs, or one batch, anywhere: only cases that agree show a place.
  bool is_no_chance() const {
    constexpr std::uint64_t kFewestWrong = 20;
    return (cases >= 2 && pattern.magnitudes.first == pattern.magnitudes.last) ||
           (cases >= 3 && count >= kFewestWrong);
  }
};

bool has_moved(const KnownFault& before, const KnownFault& after) {
  Spread was;
  Spread is;
  for (const auto& [case_name, recorded] : before.cases) {
    const Signature seen = value_at(after.cases, case_name);
    // A case that did not run keeps its place.
    if (!recorded.place || !seen.place || recorded.place == seen.place) continue;
    was.add(recorded.count, *recorded.place);
    is.add(seen.count, *seen.place);
  }
  return was.is_no_chance() && is.is_no_chance() && lie_apart(was.pattern, is.pattern);
}

// So that an update neither rewrites the file for chance, nor lets a fault grow step by step.
void keep_counts_within_margin(Revision revision, const KnownFault& before, KnownFault& after) {
  if (!before.unrepeatable || has_moved(before, after)) return;
  after.example = before.example;
  if (is_uncounted(before)) return;
  for (const std::string& case_name : keys_of_either(before.cases, after.cases)) {
    if (!revision.pins(before, case_name) ||
        !is_same(before, value_at(before.cases, case_name), value_at(after.cases, case_name)))
      continue;
    const std::optional<Place> seen = value_at(after.cases, case_name).place;
    after.cases.erase(case_name);
    if (!before.cases.contains(case_name)) continue;
    Signature& kept = after.cases[case_name] = before.cases.at(case_name);
    if (!kept.place && kept.count > 0) kept.place = seen;
  }
}

void update_faults(const Result& result, const LeftCases& left, const Baseline& earlier,
                   Baseline& baseline) {
  const std::map<FaultName, KnownFault>& before = earlier.faults;
  // A case goes if it is judged anew, or if this version no longer plans it.
  for (auto& [name, known] : baseline.faults) {
    const auto kept = left.find(name.operation);
    if (kept == left.end()) continue;
    std::erase_if(known.cases, [&](const auto& one) { return !kept->second.contains(one.first); });
  }
  for (const CaseResult& finished : result.cases) {
    if (!finished.is_complete()) continue;
    for (const Finding& finding : finished.tally.findings) {
      const FaultName name{finished.operation, finding.id};
      if (!fails(finding.level) && !result.selection.strict && !before.contains(name)) continue;
      const KnownFault fresh{"Not yet explained.", finding.example.description, "", "",
                             parse_operation(name.operation).seeds_itself};
      KnownFault& known = baseline.faults.try_emplace(name, fresh).first->second;
      known.clause = finding.clause;
      known.requirement = finding.requirement;
      const Signature signature{finding.count, finding.digest};
      const bool is_unchanged = value_at(value_at(before, name).cases, finished.name) == signature;
      if (known.cases.empty() && !is_unchanged) known.example = fresh.example;
      known.cases[finished.name] =
          known.unrepeatable ? Signature{finding.count, 0, place_of(finished, finding)} : signature;
    }
  }
  std::erase_if(baseline.faults, [&](const auto& entry) {
    const auto& [name, known] = entry;
    const bool awaits_counts = is_uncounted(known) && is_uncounted(value_at(before, name));
    return (!shows(known) && !awaits_counts) || !baseline.operations.contains(name.operation);
  });
  for (auto& [name, known] : baseline.faults)
    keep_counts_within_margin(revision_of(earlier, baseline, name.operation),
                              value_at(before, name), known);
}

std::string answers_text(const std::set<std::string>& values) {
  return values.empty() ? "not seen" : fmt::to_string(fmt::join(values, " or "));
}

Objection engine_change(const std::string& name, const std::string& was, const std::string& is) {
  const auto text = [](const std::string& engine) { return engine.empty() ? "unstated" : engine; };
  return {was == kHardware ? Verdict::kError : Verdict::kFail, name,
          fmt::format("its engine was {}, and is now {}", text(was), text(is))};
}

// Other inputs may add a value, or move a measurement. They take no value away.
bool has_changed(const std::string& id, std::set<std::string> lost, const std::set<std::string>& is,
                 Revision revision, const std::vector<const CaseResult*>& cases) {
  const auto unmeasured = [](const std::string& value) { return value.substr(0, value.find(':')); };
  const std::set<std::string> was = lost;
  for (const CaseResult* finished : cases) {
    for (const auto& entry : value_at(finished->tally.choices, id).values) {
      const std::string& value = entry.first;
      if (revision.has_other_inputs(finished->name)) {
        std::erase_if(lost,
                      [&](const std::string& old) { return unmeasured(old) == unmeasured(value); });
      } else if (!was.contains(value)) {
        return true;
      }
    }
  }
  return !std::ranges::includes(is, lost);
}

void compare_choices(const std::string& name, Revision revision,
                     const std::set<std::string>& known_choices, const Result& result,
                     std::vector<Objection>& found) {
  std::set<std::string> told;
  for (const auto& [tier, old_choices] : revision.before.choices) {
    std::vector<const CaseResult*> cases;
    for (const CaseResult& finished : result.cases) {
      if (finished.tier == tier && finished.operation == name) cases.push_back(&finished);
    }
    const Choices& new_choices = revision.after.choices.at(tier);
    for (const std::string& id : keys_of_either(old_choices, new_choices)) {
      const auto was = value_at(old_choices, id);
      const auto is = value_at(new_choices, id);
      if ((was.empty() && !known_choices.contains(id)) ||
          !has_changed(id, was, is, revision, cases) || !told.insert(id).second)
        continue;
      const auto* made = std::ranges::find(choice::kAll, id, &Choice::id);
      found.push_back({Verdict::kFail, name,
                       fmt::format("changed choice: '{}' was {}, and is now {}",
                                   made == std::end(choice::kAll) ? id : (*made)->topic,
                                   answers_text(was), answers_text(is))});
    }
  }
}

// Empty if it is the same fault.
std::string fault_change(Revision revision, const KnownFault& before, const KnownFault& after) {
  const std::string& clause = after.cases.empty() ? before.clause : after.clause;
  if (before.cases.empty()) return fmt::format("new fault under {}: {}", clause, after.example);
  if (after.cases.empty())
    return fmt::format("stale entry: the known fault under {} is gone", clause);
  if (is_uncounted(before) && shows(after)) {
    return fmt::format(
        "the unrepeatable fault under {} had no counts, and so accepted any fault; "
        "--update-baseline records them",
        clause);
  }
  std::vector<std::string> parts;
  for (const std::string& case_name : keys_of_either(before.cases, after.cases)) {
    const Signature was = value_at(before.cases, case_name);
    const Signature is = value_at(after.cases, case_name);
    if (is_same(before, was, is) || !revision.pins(before, case_name)) continue;
    parts.push_back(was.count == is.count
                        ? fmt::format("{} has as many wrong, but not the same ones", case_name)
                        : fmt::format("{} had {} wrong and has {}", case_name, grouped(was.count),
                                      grouped(is.count)));
  }
  if (parts.empty() && has_moved(before, after)) {
    return fmt::format("the known fault under {} has moved to other inputs or results{}", clause,
                       after.example == before.example ? "" : ": " + after.example);
  }
  if (parts.empty()) return "";
  return fmt::format("the known fault under {} changed{}: {}", clause,
                     before.unrepeatable ? " beyond its margin" : "", fmt::join(parts, "; "));
}

bool covers(Revision revision, const KnownFault& known, const CaseResult& result,
            const Finding& finding) {
  if (known.cases.empty() || is_uncounted(known)) return false;
  if (!revision.pins(known, result.name)) return true;
  const Signature signature = value_at(known.cases, result.name);
  // With slices lost it cannot be told, and the run is incomplete in any case.
  if (!result.is_complete() && finding.count <= signature.count) return true;
  return is_same(known, signature, {finding.count, finding.digest});
}

}  // namespace

void check_comparable(const Baseline& baseline, const Selection& selection) {
  if (!selection.input.empty() || selection.index >= 0)
    throw InputError("a baseline holds whole cases, so it cannot go with --input or --index");
  if (baseline.seed != selection.seed && !baseline.operations.empty())
    throw InputError("the baseline was made with --seed {}, not {}", baseline.seed, selection.seed);
}

Baseline updated(const Baseline& baseline, const Result& result) {
  Baseline next = baseline;
  next.seed = result.selection.seed;
  if (baseline.operations.empty()) next.known_choices = ids_of_choices();
  const LeftCases left = update_operations(result, next);
  update_faults(result, left, baseline, next);
  return next;
}

std::vector<Objection> changes(const Baseline& before, const Baseline& after,
                               const Result& result) {
  std::vector<Objection> found;
  for (const auto& [name, known] : before.operations) {
    if (after.operations.contains(name)) {
      const Revision revision{known, after.operations.at(name)};
      if (known.engine != revision.after.engine)
        found.push_back(engine_change(name, known.engine, revision.after.engine));
      if (known.formats != revision.after.formats) {
        found.push_back({Verdict::kFail, name,
                         fmt::format("its formats were {}, and are now {}", known.formats,
                                     revision.after.formats)});
      }
      compare_choices(name, revision, before.known_choices, result, found);
    } else {
      found.push_back({Verdict::kError, name, "lost operation: the target no longer offers it"});
    }
  }
  for (const FaultName& name : keys_of_either(before.faults, after.faults)) {
    const std::string change =
        fault_change(revision_of(before, after, name.operation), value_at(before.faults, name),
                     value_at(after.faults, name));
    if (!change.empty() && after.operations.contains(name.operation))
      found.push_back({Verdict::kFail, name.operation, change});
  }
  return found;
}

std::size_t hold_to_baseline(const Baseline& baseline, Result& result) {
  result.gate.has_baseline = true;
  const Baseline seen = updated(baseline, result);
  result.gate.objections = changes(baseline, seen, result);
  std::size_t unpinned = 0;
  for (CaseResult& finished : result.cases) {
    const Revision revision = revision_of(baseline, seen, finished.operation);
    if (!revision.before.cases.empty() && revision.has_other_inputs(finished.name)) ++unpinned;
    for (Finding& finding : finished.tally.findings) {
      const FaultName name{finished.operation, finding.id};
      const KnownFault known = value_at(baseline.faults, name);
      if (covers(revision, known, finished, finding) &&
          !has_moved(known, value_at(seen.faults, name)))
        finding.known = known.reason;
    }
  }
  return unpinned;
}

void check_format_title(const std::string& typed) {
  std::vector<std::string> titles;
  for (const BlockFormat& format : kBlockFormats) {
    if (format.is_mx()) titles.emplace_back(format.title);
  }
  find_named("format", typed, titles, std::identity());
}

std::vector<Objection> unmet_requirements(const Result& result) {
  std::vector<Objection> unmet;
  for (const std::string& format : result.gate.required) {
    const FormatVerdict verdict = value_at(result.formats, format);
    if (verdict.conformance == Conformance::kConformant) continue;
    unmet.push_back(
        {Verdict::kFail, "",
         fmt::format("{} is required, and is {}{}", format, name_of(verdict.conformance),
                     verdict.reasons.empty() ? "" : " (" + verdict.reasons[0] + ")")});
  }
  return unmet;
}

}  // namespace mxconform
