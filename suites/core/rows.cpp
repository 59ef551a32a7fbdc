#include "suites/core/rows.hpp"

#include <algorithm>

#include "suites/core/digest.hpp"

namespace mxconform {
namespace {

constexpr std::size_t kItemsInBatch = std::size_t{1} << 14;

}  // namespace

std::span<const Column> Rows::inputs() const {
  return {columns.begin(), std::ranges::find(columns, true, &Column::is_output)};
}

const Column* Rows::find(std::string_view name) const {
  const auto found = std::ranges::find(columns, name, &Column::name);
  return found == columns.end() ? nullptr : &*found;
}

void Rows::resize(std::size_t rows) {
  count = rows;
  for (Column& column : columns) column.items.resize(rows * column.width);
}

void Rows::set_length(std::size_t elements) {
  length = elements;
  for (Column& column : columns) {
    if (column.elements_each != 0) column.width = divide_up(elements, column.elements_each);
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

Rows::Rows(std::vector<Column> all)
    : columns(std::move(all)),
      length(std::ranges::max(columns, {}, &Column::width).width),
      block(length) {}

void require_plain_layout(const Operation& operation, Packing packing) {
  for (const Layout& layout : {operation.a.layout, operation.b.layout}) {
    if ((layout.packing != Packing::kBytes && layout.packing != packing) || layout.axis != 1 ||
        (layout.scales != ScaleLayout::kLinear && layout.scales != ScaleLayout::kNone)) {
      throw InputError(
          "{}: a table holds plain codes and scales, so leave out the options pack, "
          "scales and axis",
          operation.name);
    }
  }
}

void check_tensor_scale(Bits scale) {
  if (std::abs(static_cast<int>(scale >> kF32.mantissa_bits) - kF32.bias) >
      kLargestTensorScaleExponent) {
    throw InputError("the tensor scale lies between 2^-{0} and 2^{0}", kLargestTensorScaleExponent);
  }
}

std::size_t end_of_tensor(const Rows& rows, std::size_t first) {
  std::size_t end = rows.count;
  for (const Column& column : rows.inputs()) {
    if (!column.name.ends_with("tensor_scale")) continue;
    const Bits scale = column.items[first];
    try {
      check_tensor_scale(scale);
    } catch (const InputError& cause) {
      throw BadRow(rows.line(first), column.name, cause.what());
    }
    std::size_t row = first;
    while (row < end && column.items[row] == scale) ++row;
    end = row;
  }
  return end;
}

}  // namespace mxconform
