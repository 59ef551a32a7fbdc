#include "tables/row_source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cstring>
#include <filesystem>

#include "tables/answers.hpp"
#include "tables/npy.hpp"
#include "tables/text_rows.hpp"
#include "tables/text_table.hpp"

namespace mxconform {
namespace {

std::string column_name(std::string_view typed) {
  std::string name(trimmed(typed, " \t\r#"));
  for (char& letter : name) {
    letter = letter == ' ' || letter == '-'
                 ? '_'
                 : static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  }
  return name;
}

}  // namespace

bool Header::take(const std::vector<std::string>& names) {
  names_.clear();
  std::ranges::transform(names, std::back_inserter(names_), column_name);
  if (std::ranges::any_of(
          known_, [&](const ColumnName& known) { return known.is_required && !has(known.name); }))
    return false;
  for (const ColumnName& known : known_) {
    if (std::ranges::count(names_, known.name) > 1)
      throw InputError(fmt::format("two columns are named {}", known.name));
  }
  return true;
}

void Header::take_option(const std::string& columns) {
  const bool is_complete = take(split(columns, ','));
  std::vector<std::string> names;
  names.reserve(known_.size());
  for (const ColumnName& known : known_) names.push_back(known.name);
  if (const auto unknown = ignored(); !unknown.empty())
    throw unknown_name("column in --columns", unknown.front(), names);
  if (!is_complete) throw InputError(fmt::format("--columns must name {}", required()));
}

std::size_t Header::place_of(std::string_view name) const {
  const auto found = std::ranges::find(names_, name);
  return found == names_.end() ? kAbsent : found - names_.begin();
}

std::size_t Header::last_place() const {
  std::size_t last = 0;
  for (const ColumnName& known : known_)
    last = std::max(last, has(known.name) ? place_of(known.name) : 0);
  return last;
}

std::vector<std::string> Header::ignored() const {
  std::vector<std::string> names;
  std::ranges::copy_if(names_, std::back_inserter(names), [&](const std::string& name) {
    return !name.empty() && name != "_" && !is_answer_column(name) &&
           std::ranges::count(known_, name, &ColumnName::name) == 0;
  });
  return names;
}

std::string Header::required() const {
  std::vector<std::string> names;
  for (const ColumnName& known : known_) {
    if (known.is_required) names.push_back(known.name);
  }
  return fmt::to_string(fmt::join(names, ","));
}

InputError RowSource::error(std::uint64_t line, std::string_view column,
                            std::string_view message) const {
  return InputError(fmt::format("{}:{}{}: {}{:.300}", path_, place_name() == "Line" ? "" : " row ",
                                line, column.empty() ? "" : fmt::format("column {}: ", column),
                                message));
}

std::unique_ptr<RowSource> open_rows(const std::string& path, std::vector<ColumnName> known,
                                     const TableOptions& options) {
  std::ifstream file(path == "-" ? "/dev/stdin" : path, std::ios::binary);
  if (!file) throw InputError(fmt::format("{}: {}", path, std::strerror(errno)));
  if (path != "-" && std::filesystem::is_directory(path))
    throw InputError(path + ": it is a folder");
  const auto open = file.peek() == static_cast<unsigned char>(kNpyMagic[0]) ? npy_rows : text_rows;
  return open(path, std::move(file), Header(std::move(known)), options);
}

}  // namespace mxconform
