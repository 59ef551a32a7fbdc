// The operands of many dot products, in their logical form.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "oracle/dot.hpp"
#include "suites/core/tensor.hpp"

namespace mxconform {

struct Matrix {
  // All zeros, under scales of 1.
  Matrix(const Operation& operation, const Operand& operand, Shape shape);

  std::uint16_t& code(std::size_t row, std::size_t k) { return codes[row * shape.length + k]; }
  std::span<std::uint32_t> scales_of(std::size_t row) {
    return std::span(scales).subspan(row * blocks, blocks);
  }
  Factor row(std::size_t row) const {
    return {std::span(codes).subspan(row * shape.length, shape.length),
            std::span(scales).subspan(row * blocks, blocks), tensor_scale};
  }

  Shape shape;
  std::size_t blocks;  // 0 if it is unscaled
  std::vector<std::uint16_t> codes;
  std::vector<std::uint32_t> scales;  // one for each block_length of each row
  Bits tensor_scale = kFloatOne;
};

// Every row of `a` with every row of `b`, or each only with the row of the same number.
enum class Pairing { kCrossed, kRowByRow };

struct ProductShape {
  std::size_t a_rows;
  std::size_t b_rows;
  std::size_t length;
  Pairing pairing = Pairing::kCrossed;

  std::size_t results() const { return pairing == Pairing::kCrossed ? a_rows * b_rows : a_rows; }
  std::size_t a_row(std::size_t result) const {
    return pairing == Pairing::kCrossed ? result / b_rows : result;
  }
  std::size_t b_row(std::size_t result) const { return result % b_rows; }
};

// A gemm always crosses its rows. A dot has `a_rows` rows on both sides.
ProductShape natural_shape(const Operation& operation, ProductShape wanted);

struct ProductBatch {
  ProductBatch(const Operation& operation, ProductShape shape);

  DotRow row(std::size_t result) const {
    return {a.row(shape.a_row(result)), b.row(shape.b_row(result)),
            addends.empty() ? 0 : addends[result]};
  }

  // Of a batch that is paired row by row.
  void set_row(std::size_t result, const DotRow& row);
  // `count` results from `first` on, paired row by row.
  ProductBatch rows(const Operation& operation, std::size_t first, std::size_t count) const;

  ProductShape shape;
  Matrix a;
  Matrix b;
  std::vector<std::uint32_t> addends;  // one for each result, if the operation takes them
};

// Whether each of its scales in a Matrix is one of its own. Otherwise several stand for one
// block's.
bool has_free_scales(const Operation& operation, const Operand& operand);
bool shares_scales(const Operation& operation);  // in either operand
// A row's scales as the target takes them, one for each of the operand's own blocks; and back.
std::vector<std::uint32_t> own_scales(const Operation& operation, const Operand& operand,
                                      std::span<const std::uint32_t> scales);
void spread_scales(const Operation& operation, const Operand& operand,
                   std::span<const std::uint32_t> own, std::span<std::uint32_t> scales);
// Makes the scales of each block agree, in so many rows of one call: on the first that is not 1.
void share_scales(const Operation& operation, const Operand& operand, Matrix& matrix,
                  std::size_t first_row, std::size_t rows);

using Results = std::span<const std::uint32_t>;

// One row, as --input and `explain` take it: the operands of a call, in their order.
std::string input_text(const Operation& operation, const DotRow& row);
// The codes are padded with zeros to whole blocks, and to a length that is accepted.
ProductBatch parse_product_input(const Operation& operation, std::span<const std::string> fields,
                                 mxconform_extent accepted_length = {});

}  // namespace mxconform
