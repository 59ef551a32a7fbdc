#include "tables/text_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/token_functions.hpp>
#include <utility>

namespace mxconform {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr std::string_view kSeparators = "\t;,| ";

bool is_blank(char letter) { return letter == ' ' || letter == '\t' || letter == '\r'; }

bool is_comment(std::string_view line) {
  line = trimmed(line);
  return line.starts_with('#') || line.starts_with("//");
}

bool is_plain(std::string_view line) {
  bool is_odd = false;
  for (const char letter : line)
    is_odd |= letter == '"' || letter == '#' || letter == '/' || letter == '\r' || letter == '\0';
  return !is_odd;
}

}  // namespace

std::string_view trimmed(std::string_view text, std::string_view blanks) {
  const std::size_t first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blanks) + 1 - first);
}

std::string_view TextTable::read_physical_line(std::size_t room) {
  file_.getline(buffer_.data(), static_cast<std::streamsize>(room + 1));
  ++line_number_;
  if (file_.bad()) throw InputError("the file cannot be read further");
  if (file_.fail()) throw InputError(fmt::format("a row has at most {} bytes", kLongestLine));
  std::string_view line(buffer_.data(), file_.gcount() - (file_.eof() ? 0 : 1));
  while (line.ends_with('\r')) line.remove_suffix(1);
  if (line_number_ == 1 && line.starts_with(kByteOrderMark))
    line.remove_prefix(kByteOrderMark.size());
  return line;
}

bool TextTable::read_line() {
  const auto is_at_end = [&] { return file_.rdbuf()->sgetc() == std::istream::traits_type::eof(); };
  if (is_at_end()) return false;
  line_ = read_physical_line(kLongestLine);
  is_plain_ = is_plain(line_);
  if (is_plain_) return true;
  // A quoted cell may hold line breaks. A comment's quotes open nothing.
  if (has_header_ && !is_comment(line_) && std::ranges::count(line_, '"') % 2 == 1) {
    joined_ = line_;
    do {
      if (is_at_end()) throw InputError("the file ends inside quotes");
      line_ = read_physical_line(kLongestLine - std::min(joined_.size() + 1, kLongestLine));
      joined_.append(" ").append(line_);
    } while (std::ranges::count(line_, '"') % 2 == 0);
    line_ = joined_;
  }
  if (line_.find('\0') != std::string::npos)
    throw InputError("this is not UTF-8 text; save it as that");
  if (trimmed(line_).find('\r') != std::string::npos && line_.find('"') == std::string::npos)
    throw InputError("lines end in a bare carriage return; save the file with LF or CRLF");
  return true;
}

bool TextTable::read_content() {
  while (read_line()) {
    if (is_plain_ && !line_.empty() && line_[0] >= '0' && line_[0] <= '9') return true;
    if (!trimmed(line_, " \t\r,;|\"").empty() && !is_comment(line_)) return true;
  }
  return false;
}

void TextTable::split_plainly(std::string_view text, char separator) {
  cells_.clear();
  const char* const end = text.data() + text.size();
  for (const char* first = text.data();; ++first) {
    const char* last =
        separator == ' ' ? std::find_if(first, end, is_blank) : std::find(first, end, separator);
    if (last != first || separator != ' ') cells_.emplace_back(first, last - first);
    if (last == end) return;
    first = last;
  }
}

void TextTable::split_line() {
  if (is_plain_) return split_plainly(line_, separator_);
  if (line_.find('"') == std::string_view::npos)
    return split_plainly(line_.substr(0, line_.find("//")), separator_);
  boost::escaped_list_separator<char> splitter(
      "", separator_ == ' ' ? std::string(kBlanks) : std::string(1, separator_), "\"");
  unquoted_.clear();
  std::string cell;
  for (const auto* next = line_.begin(); splitter(next, line_.end(), cell);) {
    if (separator_ != ' ' || !cell.empty()) unquoted_.push_back(cell);
  }
  cells_.assign(unquoted_.begin(), unquoted_.end());
}

bool TextTable::take_as_header() {
  const std::string_view whole = line_;
  // A commented header counts, but not a comment that only mentions the columns.
  if (is_comment(whole)) line_ = trimmed(whole, " \t\r#/");
  for (const char separator : kSeparators) {
    separator_ = separator;
    split_line();
    has_header_ = header_.take({cells_.begin(), cells_.end()}) &&
                  (!is_comment(whole) || header_.ignored().empty()) &&
                  // Where one column will do, a header with no separator must not fix it.
                  (cells_.size() > 1 || separator == kSeparators.back());
    if (has_header_) return true;
  }
  line_ = whole;
  return false;
}

bool TextTable::find_header() {
  while (line_number_ <= kMostLinesAboveHeader && read_line()) {
    if (take_as_header()) return true;
  }
  return false;
}

bool TextTable::start_without_header(const std::string& columns) {
  if (!read_content()) return false;
  if (take_as_header()) return true;
  header_.take_option(columns);
  has_header_ = holds_unread_row_ = true;
  for (const char separator : kSeparators) {
    separator_ = separator;
    split_line();
    if (cells_.size() > 1) break;
  }
  return true;
}

bool TextTable::next() {
  if (!std::exchange(holds_unread_row_, false) && !read_content()) return false;
  split_line();
  const std::size_t width = header_.width();
  if (cells_.size() == 1 && width > 1 &&
      static_cast<std::size_t>(std::ranges::count(cells_[0], '_')) == width - 1) {
    split_plainly(cells_[0], '_');
    is_memh_ = true;
  }
  while (cells_.size() > width && trimmed(cells_.back()).empty()) cells_.pop_back();
  if (cells_.size() > width) {
    throw InputError(
        fmt::format("it has {} cells, and the table {} columns", cells_.size(), width));
  }
  return true;
}

}  // namespace mxconform
