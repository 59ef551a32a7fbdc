#include "results/baseline.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "oracle/notation.hpp"
#include "results/migration.hpp"
#include "results/toml_fields.hpp"

namespace mxconform {
namespace {

constexpr int kBaselineSchema = 2;

constexpr const char* kPreamble =
    "# An mxconform baseline. Write a reason for each fault; --update-baseline keeps the reasons\n"
    "# and rewrites the rest, comments included.\n";

std::string optional_text(const toml::table& table, std::string_view key) {
  return table.contains(key) ? text_field(table, key) : "";
}

void read_operation(const toml::node& node, Baseline& baseline) {
  const toml::table& table =
      table_with(node, "operation",
                 {"name", "engine", "formats", "unrepeatable", "declared", "cases", "choices"});
  const std::string name = text_field(table, "name");
  at_line_of(table, [&] { return parse_operation(name); });
  KnownOperation known{.engine = optional_text(table, "engine"),
                       .formats = optional_text(table, "formats"),
                       .declared = optional_text(table, "declared")};
  for (const auto& [case_name, planned] : field<toml::table>(table, "cases"))
    known.cases[std::string(case_name)] = *as<std::int64_t>(planned, case_name);
  known.unrepeatable = table.contains("unrepeatable") && *field<bool>(table, "unrepeatable");
  if (table.contains("choices") && !known.unrepeatable) {
    for (const auto& entry : field<toml::table>(table, "choices")) {
      Choices& choices = known.choices[at_line_of(
          entry.second, [&] { return parse_name<Tier>("tier", entry.first.str()); })];
      for (const auto& [id, values] : as<toml::table>(entry.second, entry.first)) {
        for (const toml::node& value : as<toml::array>(values, id))
          choices[std::string(id)].insert(*as<std::string>(value, id));
      }
    }
  }
  if (!baseline.operations.emplace(name, known).second) refuse(table, name + " is listed twice");
}

Signature read_signature(const toml::node& node, std::string_view case_name) {
  const toml::table& table = table_with(node, case_name, {"count", "digest", "place"});
  const auto bits = [&](const std::string& text) {
    return at_line_of(table, [&] { return parse_bits(kF64, text); });
  };
  Signature signature{static_cast<std::uint64_t>(*field<std::int64_t>(table, "count")),
                      bits(text_field(table, "digest"))};
  if (table.contains("place")) {
    const std::vector<std::string> words = split(text_field(table, "place"), ' ');
    if (words.size() != 3) refuse(table, "'place' must hold two magnitudes and the traits, in hex");
    signature.place = Place{bits(words[2]), bits(words[0]), bits(words[1])};
  }
  return signature;
}

void read_fault(const toml::node& node, Baseline& baseline) {
  const toml::table& table = table_with(
      node, "fault",
      {"operation", "id", "clause", "requirement", "reason", "example", "unrepeatable", "cases"});
  const FaultName name{text_field(table, "operation"), text_field(table, "id")};
  if (!baseline.operations.contains(name.operation))
    refuse(table, fmt::format("no [[operation]] is named {}", name.operation));
  KnownFault known{text_field(table, "reason"), optional_text(table, "example"),
                   optional_text(table, "clause"), optional_text(table, "requirement"),
                   table.contains("unrepeatable") && *field<bool>(table, "unrepeatable")};
  if (known.reason.find_first_not_of(" \t\n") == std::string::npos)
    refuse(*table.get("reason"), "the reason is empty; say why this fault is accepted");
  for (const auto& [case_name, entry] : field<toml::table>(table, "cases"))
    known.cases[std::string(case_name)] = read_signature(entry, case_name);
  if (known.cases.empty()) refuse(table, "the fault has no cases");
  if (!baseline.faults.emplace(name, known).second) refuse(table, "the fault is listed twice");
}

// One line at a time, since toml++ sorts a table's keys and a reviewer wants the name first.
template <class Value>
void write_line(std::ostream& out, std::string_view key, Value value) {
  out << toml::toml_formatter(toml::table{{key, std::move(value)}},
                              toml::format_flags::allow_unicode_strings)
      << "\n";
}

void write_operation(std::ostream& out, const std::string& name, const KnownOperation& known) {
  out << "\n[[operation]]\n";
  write_line(out, "name", name);
  if (!known.engine.empty()) write_line(out, "engine", known.engine);
  if (!known.formats.empty()) write_line(out, "formats", known.formats);
  if (known.unrepeatable) write_line(out, "unrepeatable", true);
  if (!known.declared.empty()) write_line(out, "declared", known.declared);
  toml::table cases;
  for (const auto& [case_name, planned] : known.cases)
    cases.insert(case_name, static_cast<std::int64_t>(planned));
  cases.is_inline(true);
  write_line(out, "cases", cases);
  for (const auto& [tier, choices] : known.choices) {
    if (choices.empty()) out << "choices." << name_of(tier) << " = {}\n";
    for (const auto& [id, values] : choices) {
      toml::array answers;
      answers.insert(answers.cend(), values.begin(), values.end());
      write_line(out << "choices." << name_of(tier) << ".", id, answers);
    }
  }
}

void write_fault(std::ostream& out, const FaultName& name, const KnownFault& known) {
  out << "\n[[fault]]\n";
  write_line(out, "operation", name.operation);
  write_line(out, "id", name.id);
  write_line(out, "clause", known.clause);
  write_line(out, "requirement", known.requirement);
  write_line(out, "example", known.example);
  write_line(out, "reason", known.reason);
  if (known.unrepeatable) write_line(out, "unrepeatable", true);
  for (const auto& [case_name, signature] : known.cases) {
    toml::table entry{{"count", static_cast<std::int64_t>(signature.count)},
                      {"digest", fmt::format("{:016x}", signature.digest)}};
    if (const std::optional<Place>& place = signature.place)
      entry.insert("place",
                   fmt::format("{:x} {:x} {:x}", place->least, place->most, place->traits));
    entry.is_inline(true);
    write_line(out << "cases.", case_name, entry);
  }
}

}  // namespace

std::string to_toml_text(const Baseline& baseline) {
  std::ostringstream out;
  out << kPreamble;
  write_line(out, "schema", kBaselineSchema);
  write_line(out, "seed", static_cast<std::int64_t>(baseline.seed));
  write_line(out, "known_choices", fmt::to_string(fmt::join(baseline.known_choices, " ")));
  for (const auto& [name, known] : baseline.faults) write_fault(out, name, known);
  for (const auto& [name, known] : baseline.operations) write_operation(out, name, known);
  return out.str();
}

Baseline from_toml_text(std::string_view text) {
  toml::table file = parse_toml(text);
  if (const std::int64_t schema = *field<std::int64_t>(file, "schema"); schema == 1) {
    migrate_baseline(file);
  } else if (schema != kBaselineSchema) {
    refuse(*file.get("schema"), fmt::format("it has schema {}, and this mxconform reads 1 to {}",
                                            schema, kBaselineSchema));
  }
  table_with(file, "", {"schema", "seed", "known_choices", "operation", "fault"});
  Baseline baseline{static_cast<std::uint64_t>(*field<std::int64_t>(file, "seed"))};
  for (const std::string& id : split(text_field(file, "known_choices"), ' '))
    baseline.known_choices.insert(id);
  for (const auto& [key, read] :
       {std::pair("operation", &read_operation), {"fault", &read_fault}}) {
    if (!file.contains(key)) continue;
    for (const toml::node& entry : field<toml::array>(file, key)) read(entry, baseline);
  }
  return baseline;
}

}  // namespace mxconform
