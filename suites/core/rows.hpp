// The operands of an operation as a table: one input and its outputs in each row.
#pragma once

#include <cstdint>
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
  // In a product, whose rows have any length: the elements that each item stands for.
  std::size_t elements_each = 0;
  std::optional<Bits> if_absent;
  std::vector<Bits> items;

  std::span<const Bits> cell(std::size_t row) const { return {&items[row * width], width}; }
  std::span<Bits> cell(std::size_t row) { return {&items[row * width], width}; }
};

// Some rows of a table.
struct Rows {
  // The inputs, in the order of a call's operands; then the outputs.
  std::vector<Column> columns;
  std::size_t length = 1;  // elements in a row
  std::size_t block = 1;   // of which that is a multiple
  std::size_t count = 0;

  // Where each row stood in its file; they follow on from `first_line` if `lines` is empty.
  std::vector<std::uint64_t> lines;
  std::uint64_t first_line = 0;
  // Of further rows, whose outputs had x or z bits.
  std::vector<std::uint64_t> undefined_lines;

  std::uint64_t line(std::size_t row) const {
    return lines.empty() ? first_line + row : lines[row];
  }
  std::span<const Column> inputs() const;
  // Null if there is none.
  const Column* find(std::string_view name) const;
  const Column& operator[](std::string_view name) const { return *find(name); }
  // `absent` if there is no such column.
  Bits item(std::string_view name, std::size_t row, Bits absent) const;

  void resize(std::size_t rows);
  void set_length(std::size_t elements);
  // The rows that fit in the cache together.
  std::size_t batch() const;
  void append_inputs(const Rows& from, std::size_t row);
  std::uint64_t digest_of_inputs(std::size_t row) const;
};

// With no rows yet; a product's are one block long. Throws InputError if the operation has options
// of which a table says nothing.
Rows rows_of(const Operation& operation);

}  // namespace mxconform
