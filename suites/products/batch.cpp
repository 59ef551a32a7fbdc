#include "suites/products/batch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "oracle/notation.hpp"

namespace mxconform {
namespace {

template <class Code>
std::string digits_text(const Format& format, std::span<const Code> codes) {
  return fmt::format("0x{:0{}x}", fmt::join(codes, ""), digits_of(format));
}

std::vector<std::string> field_names(const Operation& operation) {
  std::vector<std::string> names;
  if (operation.a.is_scaled()) names.emplace_back("A_SCALES");
  names.emplace_back("A");
  if (operation.b.is_scaled()) names.emplace_back("B_SCALES");
  names.emplace_back("B");
  if (operation.addend != nullptr) names.emplace_back("C");
  if (operation.has_tensor_scale) names.insert(names.end(), {"A_TENSOR_SCALE", "B_TENSOR_SCALE"});
  return names;
}

struct TypedFactor {
  std::vector<Bits> scales;
  std::vector<Bits> codes;
};

}  // namespace

Matrix::Matrix(const Operation& operation, const Operand& operand, Shape shape)
    : shape(shape),
      blocks(operand.is_scaled() ? divide_up(shape.length, block_length(operation)) : 0),
      codes(shape.size()),
      scales(shape.rows * blocks, blocks > 0 ? power_of_two_code(*operand.block->scale, 0) : 0) {}

ProductShape natural_shape(const Operation& operation, ProductShape wanted) {
  if (operation.kind == Kind::kGemm) return {wanted.a_rows, wanted.b_rows, wanted.length};
  return {wanted.a_rows, wanted.a_rows, wanted.length, Pairing::kRowByRow};
}

ProductBatch::ProductBatch(const Operation& operation, ProductShape shape)
    : shape(shape),
      a(operation, operation.a, {shape.a_rows, shape.length}),
      b(operation, operation.b, {shape.b_rows, shape.length}),
      addends(operation.addend != nullptr ? shape.results() : 0) {}

void ProductBatch::set_row(std::size_t result, const DotRow& row) {
  for (const auto& [from, to] : {std::pair(&row.a, &a), {&row.b, &b}}) {
    std::ranges::copy(from->codes, &to->code(result, 0));
    std::ranges::copy(from->scales, to->scales_of(result).begin());
    to->tensor_scale = from->tensor_scale;
  }
  if (!addends.empty()) addends[result] = row.addend;
}

ProductBatch ProductBatch::rows(const Operation& operation, std::size_t first,
                                std::size_t count) const {
  ProductBatch part(operation, {count, count, shape.length, Pairing::kRowByRow});
  for (std::size_t i = 0; i < count; ++i) part.set_row(i, row(first + i));
  return part;
}

bool has_free_scales(const Operation& operation, const Operand& operand) {
  return operand.is_scaled() && !operand.has_tiles() &&
         operand.block->length == block_length(operation);
}

bool shares_scales(const Operation& operation) {
  const auto shares = [&](const Operand& operand) {
    return operand.is_scaled() && !has_free_scales(operation, operand);
  };
  return shares(operation.a) || shares(operation.b);
}

std::vector<std::uint32_t> own_scales(const Operation& operation, const Operand& operand,
                                      std::span<const std::uint32_t> scales) {
  std::vector<std::uint32_t> own;
  for (std::size_t i = 0; i < scales.size(); i += operand.block->length / block_length(operation))
    own.push_back(scales[i]);
  return own;
}

void spread_scales(const Operation& operation, const Operand& operand,
                   std::span<const std::uint32_t> own, std::span<std::uint32_t> scales) {
  if (scales.empty()) return;
  const std::size_t each = operand.block->length / block_length(operation);
  // Padding repeats the last scale.
  for (std::size_t i = 0; i < scales.size(); ++i)
    scales[i] = own[std::min(i / each, own.size() - 1)];
}

void share_scales(const Operation& operation, const Operand& operand, Matrix& matrix,
                  std::size_t first_row, std::size_t rows) {
  if (!operand.is_scaled() || has_free_scales(operation, operand)) return;
  const BlockFormat& block = *operand.block;
  const std::uint32_t one = power_of_two_code(*block.scale, 0);
  const std::size_t each = block.length / block_length(operation);
  for (std::size_t top = first_row; top < first_row + rows; top += block.rows) {
    const std::size_t bottom = std::min(top + block.rows, first_row + rows);
    std::vector<std::uint32_t> own(divide_up(matrix.blocks, each), one);
    for (std::size_t row = top; row < bottom; ++row) {
      for (std::size_t i = 0; i < matrix.blocks; ++i) {
        if (own[i / each] == one) own[i / each] = matrix.scales_of(row)[i];
      }
    }
    for (std::size_t row = top; row < bottom; ++row)
      spread_scales(operation, operand, own, matrix.scales_of(row));
  }
}

std::string input_text(const Operation& operation, const DotRow& row) {
  const std::size_t block = block_length(operation);
  std::size_t length = row.a.codes.size();
  while ((length - 1) % block != 0 && (row.a.codes[length - 1] | row.b.codes[length - 1]) == 0)
    --length;
  std::vector<std::string> fields;
  for (const auto& [operand, factor] : {std::pair(&operation.a, &row.a), {&operation.b, &row.b}}) {
    if (operand->is_scaled())
      fields.push_back(digits_text<std::uint32_t>(*operand->block->scale,
                                                  own_scales(operation, *operand, factor->scales)));
    fields.push_back(digits_text(*operand->element, factor->codes.first(length)));
  }
  if (operation.addend != nullptr) fields.push_back(hex(*operation.addend, row.addend));
  if (operation.has_tensor_scale)
    fields.insert(fields.end(), {hex(kF32, row.a.tensor_scale), hex(kF32, row.b.tensor_scale)});
  return fmt::to_string(fmt::join(fields, ","));
}

ProductBatch parse_product_input(const Operation& operation, std::span<const std::string> fields,
                                 mxconform_extent accepted_length) {
  const std::vector<std::string> names = field_names(operation);
  if (fields.size() != names.size()) {
    throw InputError("it takes {}; write a row of codes as one hex string, like 0x3840",
                     fmt::join(names, ","));
  }
  auto field = fields.begin();
  const std::size_t block = block_length(operation);
  const auto take = [&](const Operand& operand) {
    TypedFactor typed;
    if (operand.has_wide_scale() && (field->size() < digits_of(*operand.block->scale) ||
                                     field->find('.') != std::string::npos)) {
      typed.scales = {parse_value(*operand.block->scale, *field++)};
    } else if (operand.is_scaled()) {
      parse_codes(*operand.block->scale, *field++, 0, typed.scales);
    }
    parse_codes(*operand.element, *field++, 0, typed.codes);
    const std::size_t scales =
        operand.is_scaled() ? divide_up(typed.codes.size(), operand.block->length) : 0;
    if (typed.scales.size() != scales)
      throw InputError("{} codes take {} scales, not {}", typed.codes.size(), scales,
                       typed.scales.size());
    return typed;
  };
  const TypedFactor a = take(operation.a);
  const TypedFactor b = take(operation.b);
  if (a.codes.size() != b.codes.size() || a.codes.empty())
    throw InputError("A has {} codes and B has {}", a.codes.size(), b.codes.size());
  const std::size_t length = fit(round_up(a.codes.size(), block), accepted_length);
  if (length < a.codes.size())
    throw InputError("the target takes at most {} codes in a row", length);

  ProductBatch batch(operation, {1, 1, length});
  for (const auto& [typed, operand, matrix] :
       {std::tuple(&a, &operation.a, &batch.a), {&b, &operation.b, &batch.b}}) {
    std::ranges::copy(typed->codes, matrix->codes.begin());
    const std::vector<std::uint32_t> own(typed->scales.begin(), typed->scales.end());
    spread_scales(operation, *operand, own, matrix->scales);
  }
  if (operation.addend != nullptr) batch.addends[0] = parse_value(*operation.addend, *field++);
  if (operation.has_tensor_scale) {
    batch.a.tensor_scale = parse_value(kF32, field[0]);
    batch.b.tensor_scale = parse_value(kF32, field[1]);
  }
  return batch;
}

}  // namespace mxconform
