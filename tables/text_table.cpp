#include "tables/text_table.hpp"

#include <algorithm>
#include <cctype>
#include <utility>

#include "oracle/notation.hpp"
#include "tables/row_shape.hpp"

namespace mxconform {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr std::string_view kCommentMarks = " \t\r#/*";
constexpr std::string_view kHowToSave =
    "save the rows as CSV, or as one structured array with numpy.save";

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

bool has_return_outside_quotes(std::string_view line) {
  bool is_quoted = false;
  for (const char letter : trimmed(line)) {
    is_quoted ^= letter == '"';
    if (letter == '\r' && !is_quoted) return true;
  }
  return false;
}

void refuse_containers(std::string_view start) {
  if (start.starts_with("PK\3\4")) {
    throw InputError("it is a zip archive, as .npz, .pt and .xlsx files are, and none is read; {}",
                     kHowToSave);
  }
  if (start.starts_with('\x80'))
    throw InputError("it is a Python pickle, and none is read; {}", kHowToSave);
}

// "@1f word" gives "word", and "@1f" nothing. Before several cells, it may be a time.
std::string_view without_address(std::string_view line) {
  const std::string_view text = trimmed(line.substr(0, line.find("//")));
  if (!text.starts_with('@')) return line;
  const std::string_view address = text.substr(0, text.find_first_of(kBlanks));
  const std::string_view word = trimmed(text.substr(address.size()));
  const bool is_alone = word.find_first_of(kSeparators) == std::string_view::npos;
  return is_alone && is_memh_word(address.substr(1)) ? word : line;
}

}  // namespace

std::string_view TextTable::read_physical_line(std::size_t room) {
  file_.getline(buffer_.data(), static_cast<std::streamsize>(room + 1));
  ++line_number_;
  if (file_.bad()) throw InputError("the file cannot be read further");
  if (line_number_ == 1)
    refuse_containers({buffer_.data(), static_cast<std::size_t>(file_.gcount())});
  if (file_.fail()) throw InputError("a row has at most {} bytes", kLongestLine);
  std::string_view line(buffer_.data(), file_.gcount() - (file_.eof() ? 0 : 1));
  while (line.ends_with('\r')) line.remove_suffix(1);
  if (line_number_ == 1 && line.starts_with(kByteOrderMark))
    line.remove_prefix(kByteOrderMark.size());
  return line;
}

bool TextTable::is_at_end() { return file_.rdbuf()->sgetc() == std::istream::traits_type::eof(); }

bool TextTable::read_line() {
  if (is_at_end()) {
    if (open_comment_ == 0) return false;
    line_number_ = open_comment_;
    throw InputError("this /* is never closed");
  }
  line_ = read_physical_line(kLongestLine);
  is_plain_ = open_comment_ == 0 && is_plain(line_);
  if (is_plain_) return true;
  if (line_.find('\0') != std::string::npos)
    throw InputError("this is not UTF-8 text, nor a .npy file; save it as one of those");
  if (has_return_outside_quotes(line_))
    throw InputError("lines end in a bare carriage return; save the file with LF or CRLF");
  if (open_comment_ != 0 || line_.find("/*") != std::string_view::npos) rewrite_block_comments();
  return true;
}

// A line of nothing else becomes a // comment. Only digits may stand before a /*, so that a note
// such as runs/*.log opens none.
void TextTable::rewrite_block_comments() {
  std::string outside;
  std::string inside;
  for (std::string_view rest = line_; !rest.empty();) {
    const std::size_t mark = std::min(rest.find(open_comment_ != 0 ? "*/" : "/*"), rest.size());
    const std::string_view before = rest.substr(0, mark);
    if (open_comment_ == 0 && before.find_first_not_of("0123456789abcdefABCDEFxXzZ_@ \t") < mark) {
      outside += rest;
      break;
    }
    (open_comment_ != 0 ? inside : outside).append(before).push_back(' ');
    if (mark < rest.size()) open_comment_ = open_comment_ != 0 ? 0 : line_number_;
    rest.remove_prefix(std::min(mark + 2, rest.size()));
  }
  uncommented_ = trimmed(outside).empty() ? "//" + inside : outside;
  line_ = uncommented_;
}

bool TextTable::is_commented_row(std::string_view comment) const {
  const std::string_view text = trimmed(comment, kCommentMarks);
  const auto cells = static_cast<std::size_t>(std::ranges::count(text, separator_)) + 1;
  return (separator_ != ' ' && cells == header_.width()) ||
         looks_like_row(without_address(text), header_);
}

void TextTable::count_commented_row(std::uint64_t line) {
  if (rows_commented_out_++ == 0) first_commented_out_ = line;
}

bool TextTable::is_content() {
  if (is_plain_ && !line_.empty() && std::isxdigit(static_cast<unsigned char>(line_[0])) != 0)
    return true;
  line_ = without_address(line_);
  if (!is_comment(line_)) return !trimmed(line_, " \t\r,;|\"").empty();
  if (!is_commented_row(line_)) return false;
  if (numbers_rows_ && line_.starts_with('#')) return true;
  count_commented_row(line_number_);
  return false;
}

bool TextTable::read_content() {
  while (read_line()) {
    if (is_content()) return true;
  }
  return false;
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
    split_plainly(line_, separator_, cells_);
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

// A quoted cell may hold line breaks, but no rows: those lie between two stray quotes.
void TextTable::split_row() {
  if (split_line()) return;
  const std::uint64_t first = line_number_;
  bool has_row = looks_like_row(line_, header_);
  do {
    if (is_at_end()) throw InputError("the file ends inside quotes");
    if (line_number_ - first + 1 == kMostLinesInRow)
      throw InputError("a quote has been open for {} lines", kMostLinesInRow);
    joined_ = std::string(line_) + ' ';
    const std::string_view more =
        read_physical_line(kLongestLine - std::min(joined_.size(), kLongestLine));
    if (looks_like_row(more, header_) && std::exchange(has_row, true)) {
      throw InputError("this row is inside a quote that line {} opens; close or remove that quote",
                       first);
    }
    joined_ += more;
    line_ = joined_;
  } while (!split_line());
}

// If it is none, nothing changes.
bool TextTable::take_as_header() {
  const std::string_view whole = line_;
  const char before = separator_;
  // A commented header counts, but not a comment that only mentions the columns.
  if (is_comment(whole)) line_ = trimmed(whole, " \r#/*");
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

// $writememh writes no header. Only two columns have an order that goes without saying.
bool TextTable::take_as_first_word() {
  Header header = header_;
  if (!header.take({"input", "output"})) return false;
  const std::string_view word = trimmed(without_address(line_.substr(0, line_.find("//"))));
  const std::size_t digits = word.size() - std::ranges::count(word, '_');
  if (!is_memh_word(word) || header.fields_of_word(digits).empty()) return false;
  header_ = std::move(header);
  separator_ = ' ';
  presumes_columns_ = holds_unread_row_ = is_content();
  return true;
}

bool TextTable::find_header() {
  std::vector<std::string> above;
  for (;; above.emplace_back(line_)) {
    if (line_number_ > kMostLinesAboveHeader || !read_line()) return false;
    if (take_as_header() || take_as_first_word()) break;
  }
  for (std::size_t i = 0; i < above.size(); ++i) {
    if (!looks_like_row(without_address(trimmed(above[i], kCommentMarks)), header_)) continue;
    if (is_comment(above[i])) {
      count_commented_row(i + 1);
      continue;
    }
    throw InputError(
        "this row is above the header, which is line {}; move it below, or if it is a title, start "
        "it with #",
        std::exchange(line_number_, i + 1));
  }
  // A title can name the columns too.
  while (!holds_unread_row_ && read_content()) holds_unread_row_ = !take_as_header();
  return true;
}

bool TextTable::start_without_header(const std::string& columns) {
  if (!read_line()) return false;
  header_.take_option(columns);
  while (!take_as_header()) {
    if (is_content()) {
      holds_unread_row_ = true;
      for (const char separator : kSeparators) {
        separator_ = separator;
        split_line();
        if (cells_.size() > 1) break;
      }
      return true;
    }
    if (!read_line()) return false;
  }
  header_.settle_ignored(columns);
  return true;
}

// The first row decides whether words are joined, so that a later one with a cell missing is not
// taken for one.
void TextTable::split_word() {
  const std::string_view word = cells_[0];
  const std::size_t marks = std::ranges::count(word, '_');
  if (marks == header_.width() - 1) {
    split_plainly(word, '_', cells_);
    is_memh_ = true;
    return;
  }
  if (marks != 0 || separator_ != ' ' || (has_rows_ && !has_joined_words_) || has_hex_prefix(word))
    return;
  if (std::exchange(word_digits_, word.size()) != word.size())
    fields_ = header_.fields_of_word(word.size());
  if (fields_.empty()) {
    throw InputError(
        "it has one word, of {} digits, which is not its {} columns side by side in "
        "whole hex digits",
        word.size(), header_.width());
  }
  cells_.clear();
  for (std::size_t first = 0; const std::size_t digits : fields_)
    cells_.push_back(word.substr(std::exchange(first, first + digits), digits));
  is_memh_ = has_joined_words_ = true;
}

bool TextTable::next() {
  if (!std::exchange(holds_unread_row_, false) && !read_content()) return false;
  split_row();
  const std::size_t width = header_.width();
  if (has_joined_words_ && cells_.size() != 1)
    throw InputError("the rows above are one word each, and this one is not");
  if (cells_.size() == 1 && width > 1) split_word();
  while (cells_.size() > width && trimmed(cells_.back()).empty()) cells_.pop_back();
  // Between spaces, an empty cell would move the rest into the wrong columns.
  if (cells_.size() > width || (cells_.size() < width && separator_ == ' '))
    throw InputError("it has {} cells, and the table {} columns", cells_.size(), width);
  if (!std::exchange(has_rows_, true)) doubtful_places_ = header_.doubtful_places();
  for (const std::size_t place : doubtful_places_) {
    if (holds_numbers(cell(place))) throw header_.doubt_about(place);
  }
  return true;
}

}  // namespace mxconform
