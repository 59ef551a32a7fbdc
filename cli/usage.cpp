#include "cli/usage.hpp"

#include <fmt/core.h>

#include <CLI/App.hpp>
#include <algorithm>
#include <cctype>

#include "harness/catalog.hpp"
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

std::string man_entry(const CLI::Option& option) {
  const std::string head =
      option.nonpositional()
          ? fmt::format("\\fB{}\\fP \\fI{}\\fP", roff(option.get_name()), roff(value_name(option)))
          : fmt::format("\\fI{}\\fP", roff(option.get_name()));
  return fmt::format(".TP\n{}\n{}\n", head, roff(option.get_description()));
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

// A value named "N|all" is a number or the word "all".
void add_values(const CLI::Option& option, std::vector<std::string>& words) {
  for (const std::string& value : split(value_name(option), '|')) {
    if (!value.empty() && std::islower(static_cast<unsigned char>(value.front())) != 0)
      words.push_back(value);
  }
  if (option.get_name() != "TARGET") return;
  for (const Launch& target : built_in_targets()) words.push_back(target.argument);
}

std::vector<std::string> next_words(const CLI::App& program, std::span<char* const> before,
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
  if (last != nullptr && last->nonpositional() && last->get_items_expected_max() > 0) {
    add_values(*last, words);
    return words;
  }
  for (const CLI::Option* option : command->get_options()) {
    if (!option->nonpositional()) {
      add_values(*option, words);
    } else if (wants_option) {
      words.push_back(option->get_name());
    }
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

std::vector<std::string> completions(const CLI::App& program, std::span<char* const> words) {
  if (words.empty()) return {};
  const std::string_view begun = words.back();
  std::vector<std::string> found =
      next_words(program, words.first(words.size() - 1), begun.starts_with('-'));
  std::erase_if(found, [&](const std::string& word) { return !word.starts_with(begun); });
  return found;
}

}  // namespace mxconform
