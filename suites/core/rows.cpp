#include "suites/core/rows.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "oracle/convert.hpp"
#include "oracle/dyadic.hpp"
#include "spec/accumulator.hpp"
#include "suites/blocks/call.hpp"
#include "suites/core/digest.hpp"
#include "suites/elements/judge.hpp"

namespace mxconform {
namespace {

constexpr std::size_t kItemsInBatch = std::size_t{1} << 14;
constexpr Format kByte{"byte", 8, 1, 7, -6, Encoding::kUnsigned, Specials::kNone};
constexpr Format kWord{"u32", 32, 1, 31, -30, Encoding::kUnsigned, Specials::kNone};

using Columns = std::vector<Column>;

Columns element_columns(const Operation& operation) {
  const Conversion conversion = conversion_of(operation);
  Columns columns{{"input", conversion.from}};
  if (conversion.divisor) columns.push_back({"scale", &scale_format(operation)});
  if (operation.takes_random_words()) columns.push_back({"random", &kWord});
  columns.push_back({"output", conversion.to, 1, true});
  return columns;
}

Columns packing_columns(const Operation& operation) {
  const std::size_t size = block_size(operation);
  Columns columns{{"", operation.a.element, size},
                  {"", &kByte, packed_bytes(operation.a.layout.packing, size)}};
  if (!narrows(operation)) std::swap(columns[0], columns[1]);
  columns[0].name = "input";
  columns[1].name = "output";
  columns[1].is_output = true;
  return columns;
}

Columns block_columns(const Operation& operation) {
  const BlockFormat& block = *operation.a.block;
  Columns columns = narrows(operation)
                        ? Columns{{"input", operation.value, block.size}}
                        : Columns{{"scale", block.scale}, {"input", block.element, block.size}};
  if (operation.has_tensor_scale) columns.push_back({"tensor_scale", &kF32});
  if (narrows(operation)) columns.push_back({"scale", block.scale, 1, true});
  columns.push_back(
      {"output", narrows(operation) ? block.element : operation.value, block.size, true});
  if (operation.returns_amax) columns.push_back({"amax", &kF32, 1, true});
  if (operation.returns_reciprocal) columns.push_back({"reciprocal", &kF32, 1, true});
  return columns;
}

Columns affine_columns(const Operation& operation) {
  Columns columns{{"input", operation.value}, {"scale", &kF32}};
  if (operation.has_offset) columns.push_back({"offset", &kF32});
  columns.push_back({"output", operation.has_offset ? &kWholeUint8 : &kWholeInt8, 1, true});
  return columns;
}

Columns product_columns(const Operation& operation) {
  const std::size_t block = block_length(operation);
  Columns columns;
  const auto add = [&](const Operand& operand, std::string_view codes, std::string_view scales) {
    if (operand.is_scaled()) {
      const Format& scale = *operand.block->scale;
      columns.push_back({scales, &scale, 1, false, block, power_of_two_code(scale, 0)});
    }
    columns.push_back({codes, operand.element, block, false, 1});
  };
  add(operation.a, "a", "a_scale");
  add(operation.b, "b", "b_scale");
  if (operation.addend != nullptr)
    columns.push_back({.name = "c", .format = operation.addend, .if_absent = 0});
  if (operation.has_tensor_scale)
    columns.insert(columns.end(), {{"a_tensor_scale", &kF32}, {"b_tensor_scale", &kF32}});
  columns.push_back({"output", operation.value, 1, true});
  return columns;
}

Columns columns_of(const Operation& operation) {
  if (operation.is_elementwise()) return element_columns(operation);
  if (operation.is_product()) return product_columns(operation);
  if (operation.kind == Kind::kAffine) return affine_columns(operation);
  if (operation.kind == Kind::kLimits) return {{"input", &kByte}, {"output", &kF64, 1, true}};
  return operation.value == nullptr ? packing_columns(operation) : block_columns(operation);
}

}  // namespace

std::span<const Column> Rows::inputs() const {
  return {columns.begin(), std::ranges::find(columns, true, &Column::is_output)};
}

const Column* Rows::find(std::string_view name) const {
  const auto found = std::ranges::find(columns, name, &Column::name);
  return found == columns.end() ? nullptr : &*found;
}

Bits Rows::item(std::string_view name, std::size_t row, Bits absent) const {
  const Column* column = find(name);
  return column == nullptr ? absent : column->items[row];
}

void Rows::resize(std::size_t rows) {
  count = rows;
  for (Column& column : columns) column.items.resize(rows * column.width);
}

void Rows::set_length(std::size_t elements) {
  length = elements;
  for (Column& column : columns) {
    if (column.elements_each != 0) column.width = elements / column.elements_each;
  }
}

std::size_t Rows::batch() const {
  // A judge of blocks has more to set up for each batch.
  return length == 1 ? kItemsInBatch / 4 : divide_up(4 * kItemsInBatch, length);
}

void Rows::append_inputs(const Rows& from, std::size_t row) {
  resize(count + 1);
  for (std::size_t i = 0; i < from.inputs().size(); ++i)
    std::ranges::copy(from.columns[i].cell(row), columns[i].cell(count - 1).begin());
}

std::uint64_t Rows::digest_of_inputs(std::size_t row) const {
  std::uint64_t digest = 0;
  for (const Column& column : inputs()) digest = digest_of(column.cell(row), digest);
  return digest;
}

Rows rows_of(const Operation& operation) {
  const bool is_packing = operation.kind == Kind::kPack || operation.kind == Kind::kUnpack;
  for (const Layout& layout : {operation.a.layout, operation.b.layout}) {
    if ((layout.packing != Packing::kBytes && !is_packing) || layout.axis != 1 ||
        (layout.scales != ScaleLayout::kLinear && layout.scales != ScaleLayout::kNone)) {
      throw InputError(
          fmt::format("{}: a table holds plain codes and scales, so leave out the options pack, "
                      "scales and axis",
                      operation.name));
    }
  }
  Rows rows{columns_of(operation)};
  rows.length = rows.block = std::ranges::max(rows.columns, {}, &Column::width).width;
  return rows;
}

}  // namespace mxconform
