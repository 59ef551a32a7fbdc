// Splits text into a header and cells, as simulators, spreadsheets and people write them.
#pragma once

#include <istream>
#include <string>
#include <string_view>
#include <vector>

#include "tables/row_source.hpp"

namespace mxconform {

inline constexpr std::string_view kBlanks = " \t\r";

std::string_view trimmed(std::string_view text, std::string_view blanks = kBlanks);

// Every member throws InputError, without the place, for what it cannot read.
class TextTable {
 public:
  static constexpr std::size_t kLongestLine = std::size_t{1} << 20;
  static constexpr std::size_t kMostLinesAboveHeader = 100;
  static constexpr std::size_t kMostLinesInRow = 100;

  TextTable(std::istream& file, Header& header)
      : file_(file), header_(header), buffer_(kLongestLine + 1) {}

  // False if there is none.
  bool find_header();
  // False if there are no rows. A header above the first row is still believed.
  bool start_without_header(const std::string& columns);

  // Moves to the next row; false after the last.
  bool next();
  std::uint64_t line() const { return line_number_; }
  // Empty past the row's end.
  std::string_view cell(std::size_t place) const {
    return place < cells_.size() ? cells_[place] : std::string_view();
  }
  // Whether a row was one word of $readmemh, whose digits are hex.
  bool is_memh() const { return is_memh_; }
  // Comments that have the shape of a row.
  std::uint64_t rows_commented_out() const { return rows_commented_out_; }

 private:
  bool is_at_end();
  bool read_line();
  std::string_view read_physical_line(std::size_t room);
  bool is_content();
  bool read_content();
  void split_plainly(std::string_view text, char separator);
  std::size_t start_of_comment(std::string_view text) const;
  // False if the line ends inside quotes.
  bool split_line();
  void split_row();
  bool take_as_header();

  std::istream& file_;
  Header& header_;
  std::vector<char> buffer_;
  std::string joined_;  // a row of several lines
  std::string_view line_;
  std::uint64_t line_number_ = 0;
  // It has nothing but cells and separators: no quote, comment, NUL or stray carriage return.
  bool is_plain_ = false;
  std::uint64_t rows_commented_out_ = 0;
  // The header starts with the cell "#", so a row may start with that sign too.
  bool numbers_rows_ = false;
  bool holds_unread_row_ = false;
  bool is_memh_ = false;
  char separator_ = ',';
  std::vector<std::string_view> cells_;
};

}  // namespace mxconform
