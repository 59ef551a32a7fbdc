// The operands of an operation as a table: one input and its outputs in each row.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "spec/operation.hpp"

namespace mxconform {

struct Column {
  std::string_view name;
  const Format* format;
  std::size_t width = 1;  // items in a cell
  bool is_output = false;
  // Where rows have any length: the elements that each item stands for.
  std::size_t elements_each = 0;
  std::optional<Bits> if_absent;
  bool is_shared = false;  // the scale of a whole call, which stays while the input counts up
  bool is_range = false;   // its permitted results run from a lowest to a highest
  std::vector<Bits> items;

  std::span<const Bits> cell(std::size_t row) const { return {&items[row * width], width}; }
  std::span<Bits> cell(std::size_t row) { return {&items[row * width], width}; }
};

// An operand that a file may hold although its operation does not name it.
struct SpareColumn {
  std::string_view name;
  std::string option;  // that the operation then gains; empty if the column is refused
  std::string_view refusal;
};

// Some rows of a table.
struct Rows {
  // With no rows, and one block long.
  explicit Rows(std::vector<Column> all);

  // The inputs, in the order of a call's operands; then the outputs.
  std::vector<Column> columns;
  std::size_t length = 1;        // elements in a row
  std::size_t block = 1;         // that is a multiple of this, or less than it
  std::size_t usual_length = 0;  // where rows may have any length
  std::vector<SpareColumn> spares;
  std::map<std::string, std::string> facts;  // what is presumed of such a table, by topic
  std::size_t count = 0;
  // Whether each row was planned and has not come before; empty where nobody counts.
  std::vector<bool> is_fresh;

  // Where each row stood in its file; they follow on from `first_line` if `lines` is empty.
  std::vector<std::uint64_t> lines;
  std::uint64_t first_line = 0;
  // Of further rows, whose outputs had x or z bits.
  std::vector<std::uint64_t> undefined_lines;

  bool admits(std::size_t elements) const { return elements < block || elements % block == 0; }
  std::uint64_t line(std::size_t row) const {
    return lines.empty() ? first_line + row : lines[row];
  }
  std::span<const Column> inputs() const;
  // Null if there is none.
  const Column* find(std::string_view name) const;
  const Column& operator[](std::string_view name) const { return *find(name); }
  // `absent` if there is no such column.
  Bits item(std::string_view name, std::size_t row, Bits absent) const {
    const Column* column = find(name);
    return column == nullptr ? absent : column->items[row];
  }

  // Into the input of that name, if there is one. A single item stands for all.
  template <class Items>
  void put(std::string_view name, const Items& items) {
    const auto column = std::ranges::find(columns, name, &Column::name);
    if (column == columns.end() || column->is_output) return;
    if (std::size(items) == 1) return void(std::ranges::fill(column->items, items[0]));
    std::copy_n(std::begin(items), column->items.size(), column->items.begin());
  }
  // As many items as `to` has room for, from the row `first` on.
  template <class Items>
  void get(std::string_view name, std::size_t first, Items& to) const {
    if (!to.empty()) std::copy_n((*this)[name].cell(first).data(), to.size(), to.begin());
  }
  void resize(std::size_t rows);
  void set_length(std::size_t elements);
  // The rows that fit in the cache together.
  std::size_t batch() const;
  void append_inputs(const Rows& from, std::size_t row);
  std::uint64_t digest_of_inputs(std::size_t row) const;
};

// A row that cannot be judged.
class BadRow : public InputError {
 public:
  BadRow(std::uint64_t line, std::string_view column, const std::string& message)
      : InputError(message), line(line), column(column) {}

  std::uint64_t line;
  std::string_view column;
};

// Where rows have any length: the longest for which there is a plan.
inline constexpr std::size_t kLongestPlannedRow = 512;

inline constexpr Format kByte{"byte", 8, 1, 7, -6, Encoding::kUnsigned, kNoSpecials};

// Throws InputError if the operation has a layout, of which a table says nothing.
void require_plain_layout(const Operation& operation, Packing packing = Packing::kBytes);

// Throws InputError if results under that float32 cannot be judged.
void check_tensor_scale(Bits scale);
// Far from the ends of float32, so that its product with any block scale is a normal number.
inline constexpr int kLargestTensorScaleExponent = 100;
// The end of the rows from `first` on that have its tensor scales. Throws BadRow if those are out
// of range.
std::size_t end_of_tensor(const Rows& rows, std::size_t first);

}  // namespace mxconform
