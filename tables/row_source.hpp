// A file or a pipe that holds rows, as text or as a NumPy array.
#pragma once

#include <fstream>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "suites/core/rows.hpp"

namespace mxconform {

enum class Radix { kHex, kDecimal };

template <>
struct Names<Radix> {
  static constexpr std::string_view kValues[] = {"hex", "decimal"};
};

struct TableOptions {
  // The columns, with commas between; "-" skips one. Of a header, it replaces only unknown names.
  std::string columns;
  // Of digits with no prefix. Without it they are hex, and something in the file must show that.
  std::optional<Radix> radix;
};

struct ColumnName {
  std::string name;
  bool is_required = false;
  std::size_t digits = 0;     // of a cell, in hex
  bool is_per_block = false;  // a product's row has those digits for each of its blocks
};

// Where a file has the columns that are looked for.
class Header {
 public:
  static constexpr std::size_t kAbsent = ~std::size_t{0};

  explicit Header(std::vector<ColumnName> known) : known_(std::move(known)) {}

  // False if a required column is missing. Throws InputError if one is there twice.
  bool take(const std::vector<std::string>& names);
  // The same for --columns, which throws for a name that is missing or unknown.
  void take_option(const std::string& columns);
  // Takes --columns if it differs from the names so far only in those that are ignored.
  void settle_ignored(const std::string& columns);

  std::size_t place_of(std::string_view name) const;
  bool has(std::string_view name) const { return place_of(name) != kAbsent; }
  // Of the columns that are looked for and there, the required ones first.
  std::vector<std::size_t> places() const;
  std::size_t last_place() const;
  std::size_t width() const { return names_.size(); }
  // Neither looked for, nor a column of `vectors`.
  std::vector<std::string> ignored() const;
  std::string required() const;  // "input,output"

  // Of the ignored columns that may be operands. Numbers in one must stop the check.
  std::vector<std::size_t> doubtful_places() const;
  InputError doubt_about(std::size_t place) const;

  // The digits of each column in a word that joins them all; empty if none is that long.
  std::vector<std::size_t> fields_of_word(std::size_t digits) const;

 private:
  const ColumnName* find_known(std::string_view name) const;
  bool is_ignored(const std::string& name) const;

  std::vector<ColumnName> known_;
  std::vector<std::string> names_;
};

// Every member throws InputError, naming the file and the place, for what it cannot read.
class RowSource {
 public:
  RowSource(std::string path, std::ifstream file, Header header)
      : path_(std::move(path)), file_(std::move(file)), header_(std::move(header)) {}
  virtual ~RowSource() = default;

  const Header& header() const { return header_; }
  // Fills the columns of `rows` with the next batch, of one length; false after the last.
  virtual bool read(Rows& rows) = 0;
  virtual std::string_view place_name() const = 0;  // "Line"
  // What was passed over or presumed in the rows so far, by topic.
  virtual std::map<std::string, std::string> facts() const { return {}; }

  // "outputs.csv:17: column a: ..."
  InputError error(std::uint64_t line, std::string_view column, std::string_view message) const;

 protected:
  std::string path_;
  std::ifstream file_;
  Header header_;
};

std::unique_ptr<RowSource> text_rows(const std::string& path, std::ifstream file, Header header,
                                     const TableOptions& options);

// "-" is standard input.
std::unique_ptr<RowSource> open_rows(const std::string& path, std::vector<ColumnName> known,
                                     const TableOptions& options);

}  // namespace mxconform
