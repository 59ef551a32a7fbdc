// Reads a table of bit patterns as simulators, spreadsheets and people write one, in flat memory.
#pragma once

#include <fstream>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "spec/names.hpp"

namespace mxconform {

struct TableColumn {
  std::string name;
  bool is_required = false;
};

enum class Radix { kHex, kDecimal };

template <>
struct Names<Radix> {
  static constexpr std::string_view kValues[] = {"hex", "decimal"};
};

struct TableOptions {
  // The columns of a file with no header, with commas between; "-" skips one.
  std::string columns;
  // Of digits with no prefix. Without it they are hex, and something in the file must show that.
  std::optional<Radix> radix;
};

// Every member throws InputError, naming the file and the line, for what it cannot read.
class TableReader {
 public:
  static constexpr std::size_t kLongestLine = std::size_t{1} << 20;
  static constexpr std::size_t kMostLinesAboveHeader = 100;

  // A column's number is its place in `known`.
  TableReader(std::string path, std::vector<TableColumn> known, const TableOptions& options);

  bool has(std::size_t column) const { return places_[column] != kAbsent; }
  // The names in the header that are not known.
  const std::vector<std::string>& ignored() const { return ignored_; }

  // Moves to the next row; false after the last.
  bool next();
  std::uint64_t line() const { return line_number_; }
  // Hex digits, with or without 0x, and a space between words.
  std::string_view cell(std::size_t column) const { return cells_[column]; }

  // "outputs.csv:17: column a: ..."
  InputError error(std::string_view message, std::optional<std::size_t> column = {}) const;

 private:
  static constexpr std::size_t kAbsent = ~std::size_t{0};

  bool read_line();
  bool read_content();
  void split_line();
  bool take_as_header();
  bool place_columns(const std::vector<std::string>& names);
  void start_without_header(const std::string& columns);
  void normalise(std::string_view field, std::string& cell);

  std::string path_;
  std::vector<TableColumn> known_;
  std::optional<Radix> radix_;
  std::ifstream file_;
  std::vector<char> buffer_;
  std::string line_;
  std::uint64_t line_number_ = 0;
  bool holds_unread_row_ = false;

  char separator_ = ',';
  std::size_t width_ = 0;
  std::vector<std::size_t> places_;
  std::vector<std::string> ignored_;
  std::vector<std::string> fields_;
  std::vector<std::string> cells_;
  std::uint64_t rows_ = 0;
  bool has_bare_digits_ = false;
  bool is_plainly_hex_ = false;
};

}  // namespace mxconform
