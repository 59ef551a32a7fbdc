#include "harness/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/token_functions.hpp>
#include <cctype>
#include <charconv>
#include <cstring>
#include <filesystem>
#include <utility>

namespace mxconform {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr std::string_view kSeparators = "\t;,| ";
constexpr std::string_view kBlanks = " \t\r";
// No 64-bit number has more decimal digits, so a longer word is a string of codes.
constexpr std::size_t kLongestDecimal = 20;

std::string_view trimmed(std::string_view text, std::string_view blanks = kBlanks) {
  const std::size_t first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blanks) + 1 - first);
}

// Calls `take` with each run of characters that are not blanks.
template <class Take>
void for_each_word(std::string_view text, Take take) {
  while (!(text = trimmed(text)).empty()) {
    const std::string_view word = text.substr(0, std::min(text.find(' '), text.find('\t')));
    take(word);
    text.remove_prefix(word.size());
  }
}

std::string column_name(std::string_view typed) {
  std::string name(trimmed(typed, " \t\r#"));
  for (char& letter : name) {
    letter = letter == ' ' || letter == '-'
                 ? '_'
                 : static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  }
  return name;
}

std::string hex_of(std::string_view digits, int base) {
  std::uint64_t number = 0;
  const char* end = digits.data() + digits.size();
  const auto parsed = std::from_chars(digits.data(), digits.data() + digits.size(), number, base);
  if (parsed.ec != std::errc() || parsed.ptr != end)
    throw InputError(fmt::format("'{:.40}' is no 64-bit number in base {}", digits, base));
  return fmt::format("{:x}", number);
}

// 8'h7e, 8'b0111_1110 or 8'd126.
std::string hex_of_verilog(std::string_view word) {
  std::string digits(word.substr(word.find('\'') + 1));
  std::erase(digits, '_');
  const int base = digits.empty() ? 0 : std::tolower(static_cast<unsigned char>(digits[0]));
  if (base != 'h' && base != 'b' && base != 'd')
    throw InputError(fmt::format("'{:.40}' is no Verilog literal such as 8'h7e", word));
  digits.erase(0, 1);
  if (digits.find_first_of("xXzZ") != std::string::npos) return "x";
  if (base != 'h') digits = hex_of(digits, base == 'b' ? 2 : 10);
  // The width stands for leading zeros, which are codes in a vector.
  std::uint16_t bits = 0;
  std::from_chars(word.data(), word.data() + word.size(), bits);
  return fmt::format("{:0>{}}", digits, std::max((bits + 3) / 4, 1));
}

}  // namespace

TableReader::TableReader(std::string path, std::vector<TableColumn> known,
                         const TableOptions& options)
    : path_(std::move(path)),
      known_(std::move(known)),
      radix_(options.radix),
      file_(path_ == "-" ? "/dev/stdin" : path_, std::ios::binary),
      buffer_(kLongestLine + 1),
      cells_(known_.size()) {
  if (!file_) throw InputError(fmt::format("{}: {}", path_, std::strerror(errno)));
  if (std::filesystem::is_directory(path_)) throw InputError(path_ + ": it is a folder");
  if (!options.columns.empty()) {
    start_without_header(options.columns);
    return;
  }
  while (line_number_ <= kMostLinesAboveHeader && read_line()) {
    if (take_as_header()) return;
  }
  if (line_number_ == 0) throw InputError(path_ + ": it is empty");
  std::vector<std::string> required;
  for (const TableColumn& column : known_) {
    if (column.is_required) required.push_back(column.name);
  }
  throw InputError(fmt::format(
      "{0}: no header in the first {1} lines names the columns {2}; if it has none, give their "
      "order, as in --columns {2}",
      path_, kMostLinesAboveHeader, fmt::join(required, ",")));
}

InputError TableReader::error(std::string_view message, std::optional<std::size_t> column) const {
  return InputError(fmt::format("{}:{}: {}{}", path_, line_number_,
                                column ? "column " + known_[*column].name + ": " : "", message));
}

bool TableReader::read_line() {
  line_.clear();
  // A quoted cell may hold line breaks. A comment's quotes open nothing.
  do {
    file_.getline(buffer_.data(), static_cast<std::streamsize>(buffer_.size() - line_.size()));
    if (file_.bad()) throw error("the file cannot be read further");
    if (file_.gcount() == 0 && file_.eof()) {
      if (line_.empty()) return false;
      throw error("the file ends inside quotes");
    }
    ++line_number_;
    if (file_.fail()) throw error(fmt::format("a row has at most {} bytes", kLongestLine));
    line_.append(buffer_.data(), file_.gcount() - (file_.eof() ? 0 : 1));
    if (line_number_ == 1 && line_.starts_with(kByteOrderMark))
      line_.erase(0, kByteOrderMark.size());
  } while (width_ > 0 && !line_.starts_with('#') && !line_.starts_with("//") &&
           std::ranges::count(line_, '"') % 2 == 1);
  if (line_.find('\0') != std::string::npos) throw error("this is not UTF-8 text; save it as that");
  if (trimmed(line_).find('\r') != std::string::npos && line_.find('"') == std::string::npos)
    throw error("lines end in a bare carriage return; save the file with LF or CRLF");
  return true;
}

bool TableReader::read_content() {
  while (read_line()) {
    const std::string_view text = trimmed(line_, " \t\r,;|\"");
    if (!text.empty() && !trimmed(line_).starts_with('#') && !trimmed(line_).starts_with("//"))
      return true;
  }
  return false;
}

void TableReader::split_line() {
  std::string_view text = line_;
  if (text.find('"') == std::string_view::npos) text = text.substr(0, text.find("//"));
  boost::escaped_list_separator<char> splitter(
      "", separator_ == ' ' ? std::string(kBlanks) : std::string(1, separator_), "\"");
  std::size_t count = 0;
  for (auto next = text.begin();;) {
    if (count == fields_.size()) fields_.emplace_back();
    if (!splitter(next, text.end(), fields_[count])) break;
    if (separator_ != ' ' || !fields_[count].empty()) ++count;
  }
  fields_.resize(count);
}

bool TableReader::place_columns(const std::vector<std::string>& names) {
  places_.assign(known_.size(), kAbsent);
  ignored_.clear();
  std::string repeated;
  for (std::size_t place = 0; place < names.size(); ++place) {
    const std::string name = column_name(names[place]);
    const auto column = std::ranges::find(known_, name, &TableColumn::name);
    if (column != known_.end()) {
      if (std::exchange(places_[column - known_.begin()], place) != kAbsent) repeated = name;
    } else if (!name.empty() && name != "_") {
      ignored_.push_back(name);
    }
  }
  for (std::size_t column = 0; column < known_.size(); ++column) {
    if (known_[column].is_required && !has(column)) return false;
  }
  if (!repeated.empty()) throw error(fmt::format("two columns are named {}", repeated));
  width_ = names.size();
  return true;
}

bool TableReader::take_as_header() {
  const std::string_view text = trimmed(line_);
  // A commented header counts, but not a comment that only mentions the columns.
  const bool is_comment = text.starts_with('#') || text.starts_with("//");
  const std::string whole = line_;
  if (is_comment) line_ = std::string(trimmed(text, " \t\r#/"));
  for (const char separator : kSeparators) {
    separator_ = separator;
    split_line();
    if (!place_columns(fields_)) continue;
    if (!is_comment || ignored_.empty()) return true;
    width_ = 0;
  }
  line_ = whole;
  return false;
}

void TableReader::start_without_header(const std::string& columns) {
  const std::vector<std::string> names = split(columns, ',');
  std::vector<std::string> known_names;
  known_names.reserve(known_.size());
  for (const TableColumn& column : known_) known_names.push_back(column.name);
  if (!read_content()) throw InputError(path_ + ": it has no rows");
  if (take_as_header()) return;
  place_columns(names);
  if (!ignored_.empty()) throw unknown_name("column in --columns", ignored_.front(), known_names);
  for (std::size_t column = 0; column < known_.size(); ++column) {
    if (known_[column].is_required && !has(column))
      throw InputError(fmt::format("--columns lacks {}", known_[column].name));
  }
  holds_unread_row_ = true;
  for (const char separator : kSeparators) {
    separator_ = separator;
    split_line();
    if (fields_.size() > 1) return;
  }
}

void TableReader::normalise(std::string_view field, std::string& cell) {
  cell.clear();
  for_each_word(field, [&](std::string_view word) {
    if (!cell.empty()) cell += ' ';
    if (word.find('\'') != std::string_view::npos) {
      cell += hex_of_verilog(word);
    } else if (word.starts_with("0x") || word.starts_with("0X") || radix_ == Radix::kHex) {
      cell += word;
    } else if (radix_ == Radix::kDecimal) {
      cell += word.find_first_of("xXzZ") != std::string_view::npos ? "x" : hex_of(word, 10);
    } else {
      cell += word;
      // One digit means the same in both.
      has_bare_digits_ |= word.size() > 1;
      is_plainly_hex_ = is_plainly_hex_ || word.size() > kLongestDecimal ||
                        word.find_first_of("abcdefABCDEF") != std::string_view::npos;
    }
  });
}

bool TableReader::next() {
  if (!std::exchange(holds_unread_row_, false) && !read_content()) {
    if (rows_ == 0) throw InputError(path_ + ": it has no rows");
    if (has_bare_digits_ && !is_plainly_hex_)
      throw InputError(path_ + ": its digits could be hex or decimal; say which with --radix");
    return false;
  }
  ++rows_;
  split_line();
  while (fields_.size() > width_ && trimmed(fields_.back()).empty()) fields_.pop_back();
  if (fields_.size() > width_)
    throw error(fmt::format("it has {} cells, and the table {} columns", fields_.size(), width_));
  for (std::size_t column = 0; column < known_.size(); ++column) {
    if (!has(column)) continue;
    try {
      normalise(places_[column] < fields_.size() ? std::string_view(fields_[places_[column]]) : "",
                cells_[column]);
    } catch (const InputError& cause) {
      throw error(cause.what(), column);
    }
    if (cells_[column].empty()) throw error("the cell is empty or missing", column);
  }
  return true;
}

}  // namespace mxconform
