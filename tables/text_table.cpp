#include "tables/text_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace mxconform {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr std::string_view kSeparators = "\t;,| ";

bool is_blank(char letter) { return letter == ' ' || letter == '\t' || letter == '\r'; }

bool is_comment(std::string_view line) {
  constexpr std::string_view kSpreadsheetErrors[] = {"#N/A",  "#VALUE!", "#REF!",
                                                     "#NUM!", "#NAME?",  "#DIV/0!"};
  line = trimmed(line);
  const auto starts = [&](std::string_view start) { return line.starts_with(start); };
  return starts("//") || (starts("#") && std::ranges::none_of(kSpreadsheetErrors, starts));
}

// Of the quote that closes a cell, past any doubled ones.
std::size_t closing_quote(std::string_view cell) {
  std::size_t quote = cell.find('"', 1);
  while (quote != std::string_view::npos && cell.substr(quote).starts_with("\"\""))
    quote = cell.find('"', quote + 2);
  return quote;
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

bool TextTable::is_at_end() { return file_.rdbuf()->sgetc() == std::istream::traits_type::eof(); }

bool TextTable::read_line() {
  if (is_at_end()) return false;
  line_ = read_physical_line(kLongestLine);
  is_plain_ = is_plain(line_);
  if (is_plain_) return true;
  if (line_.find('\0') != std::string::npos)
    throw InputError("this is not UTF-8 text; save it as that");
  if (trimmed(line_).find('\r') != std::string::npos && line_.find('"') == std::string::npos)
    throw InputError("lines end in a bare carriage return; save the file with LF or CRLF");
  return true;
}

bool TextTable::is_content() {
  if (is_plain_ && !line_.empty() && line_[0] >= '0' && line_[0] <= '9') return true;
  if (!is_comment(line_)) return !trimmed(line_, " \t\r,;|\"").empty();
  split_plainly(trimmed(line_, " #/"), separator_);
  if (separator_ == ' ' || cells_.size() != header_.width()) return false;
  if (numbers_rows_ && line_.starts_with('#')) return true;
  ++rows_commented_out_;
  return false;
}

bool TextTable::read_content() {
  while (read_line()) {
    if (is_content()) return true;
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

// In the text of the next cell; its size if there is none.
std::size_t TextTable::start_of_comment(std::string_view text) const {
  const std::size_t slashes = std::min(text.find("//"), text.size());
  // Before the last column that matters, # is more likely part of a note.
  if (header_.width() == 0 || cells_.size() < header_.last_place()) return slashes;
  return separator_ == ' ' && text.starts_with('#') ? 0 : std::min(slashes, text.find(" #"));
}

// As in RFC 4180, a quote opens only at the start of a cell: 3" must not swallow the next rows.
bool TextTable::split_line() {
  if (is_plain_) {
    split_plainly(line_, separator_);
    return true;
  }
  const std::string_view separators =
      separator_ == ' ' ? kBlanks : std::string_view(&separator_, 1);
  cells_.clear();
  for (std::string_view rest = line_;;) {
    rest.remove_prefix(
        std::min(rest.find_first_not_of(separator_ == ' ' ? kBlanks : " "), rest.size()));
    const bool is_quoted = rest.starts_with('"');
    const std::size_t quote = is_quoted ? closing_quote(rest) : 0;
    if (quote == std::string_view::npos) return false;
    const std::size_t end = std::min(rest.find_first_of(separators, quote), rest.size());
    const std::size_t stop = quote + start_of_comment(rest.substr(quote, end - quote));
    std::string_view cell = rest.substr(0, stop);
    if (is_quoted && trimmed(cell).size() == quote + 1) {
      cell = cell.substr(1, quote - 1);
    } else if (is_quoted && line_.data() == joined_.data()) {
      throw InputError("a quote that opens a cell is not closed at its end");
    }
    if (is_quoted || !cell.empty() || separator_ != ' ') cells_.push_back(cell);
    if (stop < end || end == rest.size()) return true;
    rest.remove_prefix(end + 1);
  }
}

// A quoted cell may hold line breaks.
void TextTable::split_row() {
  for (std::size_t lines = 1; !split_line(); ++lines) {
    if (is_at_end()) throw InputError("the file ends inside quotes");
    if (lines == kMostLinesInRow)
      throw InputError(fmt::format("a quote has been open for {} lines", kMostLinesInRow));
    joined_ = std::string(line_) + ' ';
    joined_ += read_physical_line(kLongestLine - std::min(joined_.size(), kLongestLine));
    line_ = joined_;
  }
}

// If it is none, nothing changes.
bool TextTable::take_as_header() {
  const std::string_view whole = line_;
  const char before = separator_;
  // A commented header counts, but not a comment that only mentions the columns.
  if (is_comment(whole)) line_ = trimmed(whole, " \r#/");
  for (const char separator : kSeparators) {
    separator_ = separator;
    Header header = header_;
    const bool numbers_rows = separator != ' ' && whole.starts_with(std::string{'#', separator});
    // Where one column will do, a header with no separator must not fix it.
    if (!split_line() || (cells_.size() < 2 && separator != kSeparators.back()) ||
        !header.take({cells_.begin(), cells_.end()}) ||
        (is_comment(whole) && !numbers_rows && !header.ignored().empty()))
      continue;
    header_ = std::move(header);
    numbers_rows_ = numbers_rows;
    return true;
  }
  line_ = whole;
  separator_ = before;
  return false;
}

bool TextTable::find_header() {
  while (line_number_ <= kMostLinesAboveHeader && read_line()) {
    if (!take_as_header()) continue;
    // A title can name the columns too.
    do {
      holds_unread_row_ = read_content();
    } while (holds_unread_row_ && take_as_header());
    return true;
  }
  return false;
}

bool TextTable::start_without_header(const std::string& columns) {
  do {
    if (!read_line()) return false;
    if (take_as_header()) return true;
  } while (!is_content());
  header_.take_option(columns);
  holds_unread_row_ = true;
  for (const char separator : kSeparators) {
    separator_ = separator;
    split_line();
    if (cells_.size() > 1) break;
  }
  return true;
}

bool TextTable::next() {
  if (!std::exchange(holds_unread_row_, false) && !read_content()) return false;
  split_row();
  const std::size_t width = header_.width();
  if (cells_.size() == 1 && width > 1 &&
      static_cast<std::size_t>(std::ranges::count(cells_[0], '_')) == width - 1) {
    split_plainly(cells_[0], '_');
    is_memh_ = true;
  }
  while (cells_.size() > width && trimmed(cells_.back()).empty()) cells_.pop_back();
  // Between spaces, an empty cell would move the rest into the wrong columns.
  if (cells_.size() > width || (cells_.size() < width && separator_ == ' ')) {
    throw InputError(
        fmt::format("it has {} cells, and the table {} columns", cells_.size(), width));
  }
  return true;
}

}  // namespace mxconform
