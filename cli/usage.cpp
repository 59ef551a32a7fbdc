#include "cli/usage.hpp"

#include <fmt/core.h>

#include <CLI/App.hpp>
#include <algorithm>
#include <cctype>

#include "harness/workers/catalog.hpp"
#include "spec/names.hpp"

namespace mxconform {
namespace {

constexpr std::string_view kManPageEnd = R"(.SH EXIT STATUS
.TP
.B 0
Passed, or matches the baseline.
.TP
.B 1
A case failed. This outranks the others.
.TP
.B 2
Bad usage or input.
.TP
.B 3
Incomplete: a case in error, or a target that cannot run.
.SH FILES
These are under the folder that holds the program's \fIbin\fP.
.TP
.I share/doc/mxconform
The manual and the examples; start at README.md.
.TP
.I include/mxconform
The headers for adapters.
)";

// Text that roff prints as it stands, even at the start of a line.
std::string roff(std::string_view text) {
  std::string escaped = "\\&";
  for (const char letter : text)
    escaped += letter == '\\' ? "\\e" : letter == '-' ? "\\-" : std::string(1, letter);
  return escaped;
}

// Without what CLI11 appends for validators.
std::string value_name(const CLI::Option& option) {
  const std::string type = option.get_type_name();
  return type.substr(0, type.find(':'));
}

// A value named "N|all" is a number or the word "all".
std::vector<std::string> named_values(const CLI::Option& option) {
  std::vector<std::string> values = split(value_name(option), '|');
  std::erase_if(values, [](const std::string& value) {
    return value.empty() || std::islower(static_cast<unsigned char>(value.front())) == 0;
  });
  return values;
}

std::string man_entry(const CLI::Option& option) {
  const bool shows_value = option.nonpositional() || !named_values(option).empty();
  return fmt::format(".TP\n\\fB{}\\fP \\fI{}\\fP\n{}\n", roff(option.get_name()),
                     roff(shows_value ? value_name(option) : ""), roff(option.get_description()));
}

std::string man_section(const CLI::App& command) {
  std::string heading = command.get_name();
  std::string entries;
  for (const CLI::Option* option : command.get_options()) {
    if (option == command.get_help_ptr()) continue;
    entries += man_entry(*option);
    if (option->nonpositional()) continue;
    const std::string word = option->get_name() + (option->get_expected_max() > 1 ? "..." : "");
    heading += option->get_required() ? " " + word : " [" + word + "]";
  }
  return fmt::format(".SS {}\n{}\n{}", roff(heading), roff(command.get_description()), entries);
}

std::vector<std::string> values_of(const CLI::Option& option) {
  std::vector<std::string> values = named_values(option);
  if (option.get_name() == "TARGET") {
    for (const Launch& target : built_in_targets()) values.push_back(target.argument);
  }
  return values;
}

std::vector<std::string> next_words(const CLI::App& program, std::span<const std::string> before,
                                    bool wants_option) {
  std::vector<std::string> words;
  const CLI::App* command = &program;
  for (const CLI::App* known : program.get_subcommands({})) {
    if (before.empty()) {
      words.push_back(known->get_name());
    } else if (known->get_name() == before.front()) {
      command = known;
    }
  }
  const CLI::Option* last = before.empty() ? nullptr : command->get_option_no_throw(before.back());
  if (last != nullptr && last->nonpositional() && last->get_items_expected_max() > 0)
    return values_of(*last);
  for (const CLI::Option* option : command->get_options()) {
    if (option->nonpositional()) {
      if (wants_option) words.push_back(option->get_name());
      continue;
    }
    const std::vector<std::string> values = values_of(*option);
    const bool is_given = std::ranges::find_first_of(values, before) != values.end();
    if (!is_given || option->get_expected_max() > 1)
      words.insert(words.end(), values.begin(), values.end());
  }
  return words;
}

}  // namespace

std::string man_page(const CLI::App& program) {
  std::string page = fmt::format(
      ".TH MXCONFORM 1 \"\" \"mxconform {}\"\n.SH NAME\nmxconform \\- {}\n.SH SYNOPSIS\n"
      "\\fBmxconform\\fP \\fICOMMAND\\fP [\\fIARGUMENT\\fP...]\n.SH OPTIONS\n",
      MXCONFORM_VERSION, roff(program.get_description()));
  for (const CLI::Option* option : program.get_options()) page += man_entry(*option);
  page += ".SH COMMANDS\n";
  for (const CLI::App* command : program.get_subcommands({})) page += man_section(*command);
  return page.append(kManPageEnd);
}

std::vector<std::string> completions(const CLI::App& program, std::span<const std::string> words) {
  if (words.empty()) return {};
  const std::string_view begun = words.back();
  std::vector<std::string> found =
      next_words(program, words.first(words.size() - 1), begun.starts_with('-'));
  std::erase_if(found, [&](const std::string& word) { return !word.starts_with(begun); });
  return found;
}

}  // namespace mxconform
