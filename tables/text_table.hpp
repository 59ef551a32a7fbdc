// Splits text into a header and cells, as simulators, spreadsheets and people write them.
#pragma once

#include <istream>
#include <string>
#include <string_view>
#include <vector>

#include "tables/row_source.hpp"

namespace mxconform {

// Every member throws InputError, without the place, for what it cannot read.
class TextTable {
 public:
  static constexpr std::size_t kLongestLine = std::size_t{1} << 20;
  static constexpr std::size_t kMostLinesAboveHeader = 100;
  static constexpr std::size_t kMostLinesInRow = 100;

  TextTable(std::istream& file, Header& header)
      : file_(file), header_(header), buffer_(kLongestLine + 1) {}

  // False if there is none, and the rows are not words of an input and an output either.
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
  std::uint64_t first_commented_out() const { return first_commented_out_; }
  bool presumes_columns() const { return presumes_columns_; }

 private:
  bool is_at_end();
  bool read_line();
  std::string_view read_physical_line(std::size_t room);
  void rewrite_block_comments();
  bool is_commented_row(std::string_view comment) const;
  void count_commented_row(std::uint64_t line);
  bool is_content();
  bool read_content();
  std::size_t start_of_comment(std::string_view text) const;
  // False if the line ends inside quotes.
  bool split_line();
  void split_row();
  bool take_as_header();
  bool take_as_first_word();
  void split_word();

  std::istream& file_;
  Header& header_;
  std::vector<char> buffer_;
  std::string joined_;  // a row of several lines
  std::string uncommented_;
  std::uint64_t open_comment_ = 0;  // the line of a /* that is not closed yet
  std::string_view line_;
  std::uint64_t line_number_ = 0;
  // It has nothing but cells and separators: no quote, comment, NUL or stray carriage return.
  bool is_plain_ = false;
  std::uint64_t rows_commented_out_ = 0;
  std::uint64_t first_commented_out_ = 0;
  // The header starts with the cell "#", so a row may start with that sign too.
  bool numbers_rows_ = false;
  bool holds_unread_row_ = false;
  bool is_memh_ = false;
  bool presumes_columns_ = false;
  bool has_rows_ = false;
  // Each row is a word with nothing between its fields, as $writememh leaves it.
  bool has_joined_words_ = false;
  std::size_t word_digits_ = 0;
  std::vector<std::size_t> fields_;  // of a word with so many digits
  std::vector<std::size_t> doubtful_places_;
  char separator_ = ',';
  std::vector<std::string_view> cells_;
};

}  // namespace mxconform
