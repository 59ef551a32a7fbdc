// A file or a pipe that holds rows, as text or as a NumPy array.
#pragma once

#include <fstream>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tables/rows.hpp"

namespace mxconform {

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

struct ColumnName {
  std::string name;
  bool is_required = false;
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

  std::size_t place_of(std::string_view name) const;
  bool has(std::string_view name) const { return place_of(name) != kAbsent; }
  // Of the columns that are looked for.
  std::size_t last_place() const;
  std::size_t width() const { return names_.size(); }
  // Neither looked for, nor a column of `vectors`.
  std::vector<std::string> ignored() const;
  std::string required() const;  // "input,output"

 private:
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
  virtual std::uint64_t rows_commented_out() const { return 0; }

  // "outputs.csv:17: column a: ..."
  InputError error(std::uint64_t line, std::string_view column, std::string_view message) const;

 protected:
  std::string path_;
  std::ifstream file_;
  Header header_;
};

// "-" is standard input.
std::unique_ptr<RowSource> open_rows(const std::string& path, std::vector<ColumnName> known,
                                     const TableOptions& options);

}  // namespace mxconform
