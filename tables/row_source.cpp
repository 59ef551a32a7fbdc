#include "tables/row_source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <cstring>
#include <filesystem>
#include <regex>

#include "suites/core/sheet.hpp"
#include "tables/npy.hpp"
#include "tables/row_shape.hpp"

namespace mxconform {
namespace {

constexpr std::string_view kSkipped = "_";
// Of what a regular expression is given, since it recurses for each letter.
constexpr std::size_t kLongestName = 100;

std::string column_name(std::string_view typed) {
  std::string name(trimmed(typed, " \t\r#"));
  if (name.empty() && typed.find('#') != std::string_view::npos) return std::string(kSkipped);
  boost::to_lower(name);
  std::ranges::replace_if(name, [](char letter) { return letter == ' ' || letter == '-'; }, '_');
  // As a Python adapter's operands are named.
  if (name.ends_with("scales") || name == "offsets") name.pop_back();
  return name;
}

bool has_word(const std::string& name, const std::string& words) {
  return std::regex_search(name, std::regex("(^|[^a-z])(" + words + ")s?($|[^a-z])"));
}

// That of some other operation, or of a second row beside the first.
bool names_an_operand(const std::string& name) {
  return has_word(name,
                  "[a-z]*scale[a-z]*|sf[ab]?|offset|zero_?point|rand|random|amax|reciprocal") ||
         std::regex_match(name, std::regex("(input|output)[^a-z]*(lane)?[^a-z]*"));
}

bool names_a_label(const std::string& name) {
  return has_word(name,
                  "i|id|idx|index|no|number|line|row|col|column|lane|unnamed|time|timestamp|date|"
                  "cycle|test|case|seed|name|label|note|comment|status|ok|pass|expected|error");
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
      throw InputError("two columns are named {}", known.name);
  }
  return true;
}

void Header::take_option(const std::string& columns) {
  const bool is_complete = take(split(columns, ','));
  std::ranges::replace(names_, std::string(), std::string(kSkipped));
  std::vector<std::string> names;
  for (const ColumnName& known : known_) names.push_back(known.name);
  if (const auto unknown = ignored(); !unknown.empty())
    throw unknown_name("column in --columns", unknown.front(), names);
  if (!is_complete) throw InputError("--columns must name {}", required());
}

void Header::settle_ignored(const std::string& columns) {
  if (columns.empty()) return;
  Header given = *this;
  given.take_option(columns);
  const auto agree = [&](const std::string& own, const std::string& other) {
    return own == other || is_ignored(own) || (other == kSkipped && find_known(own) == nullptr);
  };
  if (std::ranges::equal(names_, given.names_, agree)) names_ = std::move(given.names_);
}

std::size_t Header::place_of(std::string_view name) const {
  const auto found = std::ranges::find(names_, name);
  return found == names_.end() ? kAbsent : found - names_.begin();
}

std::vector<std::size_t> Header::places() const {
  std::vector<std::size_t> found;
  for (const bool is_required : {true, false}) {
    for (const ColumnName& known : known_) {
      if (known.is_required == is_required && has(known.name))
        found.push_back(place_of(known.name));
    }
  }
  return found;
}

std::size_t Header::last_place() const {
  std::size_t last = 0;
  for (const ColumnName& known : known_)
    last = std::max(last, has(known.name) ? place_of(known.name) : 0);
  return last;
}

const ColumnName* Header::find_known(std::string_view name) const {
  const auto found = std::ranges::find(known_, name, &ColumnName::name);
  return found == known_.end() ? nullptr : &*found;
}

bool Header::is_ignored(const std::string& name) const {
  return name != kSkipped && !is_answer_column(name) && find_known(name) == nullptr;
}

std::vector<std::string> Header::ignored() const {
  std::vector<std::string> names;
  std::ranges::copy_if(names_, std::back_inserter(names),
                       [&](const std::string& name) { return !name.empty() && is_ignored(name); });
  return names;
}

std::vector<std::size_t> Header::doubtful_places() const {
  // A product can be judged without its scales or addend, whatever they are called.
  const bool is_product = std::ranges::any_of(known_, &ColumnName::is_per_block);
  std::vector<std::size_t> found;
  for (std::size_t place = 0; place < names_.size(); ++place) {
    if (!is_ignored(names_[place])) continue;
    const std::string name = names_[place].substr(0, kLongestName);
    // A first column with no name is an index, as pandas and R write it.
    if (name.empty() ? place > 0 : names_an_operand(name) || (is_product && !names_a_label(name)))
      found.push_back(place);
  }
  return found;
}

InputError Header::doubt_about(std::size_t place) const {
  std::vector<std::string_view> skipping;
  for (const std::string& name : names_)
    skipping.push_back(find_known(name) == nullptr ? "-" : std::string_view(name));
  return InputError(
      "column {:.40} may be an operand, and would be ignored. Name it as one that the operation "
      "has, or skip it with --columns={}",
      names_[place].empty() ? fmt::format("{}, which has no name,", place + 1) : names_[place],
      fmt::join(skipping, ","));
}

std::vector<std::size_t> Header::fields_of_word(std::size_t digits) const {
  std::size_t fixed = 0;
  std::size_t per_block = 0;
  for (const std::string& name : names_) {
    const ColumnName* column = find_known(name);
    if (column == nullptr || column->digits == 0) return {};
    (column->is_per_block ? per_block : fixed) += column->digits;
  }
  const std::size_t blocks = per_block == 0 || digits <= fixed ? 1 : (digits - fixed) / per_block;
  if (blocks == 0 || fixed + blocks * per_block != digits) return {};
  std::vector<std::size_t> fields;
  for (const std::string& name : names_) {
    const ColumnName& column = *find_known(name);
    fields.push_back(column.digits * (column.is_per_block ? blocks : 1));
  }
  return fields;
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
  return InputError("{}:{}{}: {}{:.300}", path_, place_name() == "Line" ? "" : " row ", line,
                    column.empty() ? "" : fmt::format("column {}: ", column), message);
}

std::unique_ptr<RowSource> open_rows(const std::string& path, std::vector<ColumnName> known,
                                     const TableOptions& options) {
  std::ifstream file(path == "-" ? "/dev/stdin" : path, std::ios::binary);
  if (!file) throw InputError("{}: {}", path, std::strerror(errno));
  if (path != "-" && std::filesystem::is_directory(path))
    throw InputError(path + ": it is a folder");
  const auto open = file.peek() == static_cast<unsigned char>(kNpyMagic[0]) ? npy_rows : text_rows;
  return open(path, std::move(file), Header(std::move(known)), options);
}

}  // namespace mxconform
