// Faults of FP8 kernels whose scales are floats, or belong to a tile, a row or the whole tensor.
#include <algorithm>
#include <utility>
#include <vector>

#include "faults.hpp"
#include "reference/tensors.hpp"

namespace reference {
namespace {

constexpr const char* kQuantizeTiles = "quantize/bf16/e4m3/nearest:block=128x128:scale-type=f32";
constexpr const char* kDequantizeTiles = "dequantize/e4m3/f32:block=128x128:scale-type=f32";
constexpr const char* kDequantizeRuns = "dequantize/e4m3/f32:block=128:scale-type=f32";
constexpr const char* kTiledGemm = "gemm/e4m3/e4m3/f32:a-block=128:b-block=128x128:scale-type=f32";
constexpr const char* kRowWiseGemm = "gemm/e4m3/e4m3/f32:block=row:scale-type=f32";

// Passes each finite scale but zero through `misread`.
Change with_scales_read(Number (*misread)(const Number& scale, const Format&)) {
  return [misread](Implementation& self) {
    self.decode = [misread, a = self.a.scale, b = self.b.scale](u64 code, const Format& format) {
      const Number value = decode(code, format);
      const bool is_affected =
          (format == a || format == b) && value.is_finite() && !value.is_zero();
      return is_affected ? misread(value, format) : value;
    };
  };
}

// Which item of a table of `rows` x `columns`, counted row after row, is taken for another.
using Mistake = size_t (*)(size_t row, size_t column, size_t rows, size_t columns);

void rearrange(const Items& from, const Items& to, Mistake mistake) {
  const size_t columns = from.columns();
  std::vector<u64> right;
  for (size_t i = 0; i < from.rows() * columns; ++i)
    right.push_back(from.get(i / columns, i % columns));
  for (size_t i = 0; i < right.size(); ++i) {
    to.set(i / columns, i % columns,
           right[mistake(i / columns, i % columns, from.rows(), columns)]);
  }
}

// Makes that mistake in the table of each operand that `is_affected` picks.
Change with_scale_table(bool (*is_affected)(const Operand&), Mistake mistake) {
  return [is_affected, mistake](Implementation& self) {
    self.around = [is_affected, mistake, operation = static_cast<const Operation&>(self)](
                      Call call, const Kernel& kernel) {
      const Operand& a = operation.a;
      if (quantizes(operation)) {
        kernel(call);
        const Items table(call.outputs[0], a.transposed);
        return rearrange(table, table, mistake);
      }
      std::vector<u32> copies[2];
      const auto misread = [&](const Operand& operand, mxconform_tensor& table,
                               std::vector<u32>& copy) {
        if (!operand.has_scales() || !is_affected(operand)) return;
        copy.resize(table.rows * table.columns);
        const mxconform_tensor given = std::exchange(table, tensor_of(copy, table.rows));
        rearrange(Items(given, operand.transposed), Items(table, operand.transposed), mistake);
      };
      misread(a, call.inputs[0], copies[0]);
      if (operation.is_product()) misread(operation.b, call.inputs[1 + a.has_scales()], copies[1]);
      kernel(call);
    };
  };
}

bool has_tile_table(const Operand& operand) {
  return operand.layout == ScaleLayout::kLinear && operand.block_rows > 1 &&
         operand.block_rows != Operand::kWhole;
}

bool has_scales_for_each_row(const Operand& operand) {
  return operand.layout == ScaleLayout::kLinear && operand.block_rows == 1;
}

// Takes the scale of a finite block from its first `rows` x `length` elements alone.
void scale_by_part(const Operation& operation, const Block& block, size_t rows, size_t length) {
  if (block.amax >= kInfinity) return;
  u32 amax = 0;
  for (size_t row = 0; row < rows; ++row) {
    for (const u32 value : block.values.subspan(row * block.width, length))
      amax = std::max(amax, magnitude_of(value));
  }
  block.scale = scale_for(operation, block, amax);
}

}  // namespace

Variants tile_faults() {
  return {
      {"float-scale-cut-to-bf16",
       "Only the top half of a block's float32 scale is read",
       {kDequantizeRuns, kTiledGemm},
       with_scales_read([](const Number& scale, const Format& format) {
         return format == kF32 ? rounded(scale, kBf16, Rounding::kTowardZero) : scale;
       }),
       [](const Operation& operation) {
         return reads_scales(operation) &&
                has_scales_such_that(operation,
                                     [](const Operand& operand) { return operand.scale == kF32; });
       }},
      {"scale-cut-to-power-of-two",
       "Only the exponent of a block's scale is read",
       {"dequantize/e2m1/bf16:block=16:scale-type=ue5m3", kDequantizeRuns, kRowWiseGemm},
       with_scales_read([](const Number& scale, const Format&) {
         return Number{1, scale.floor_log2(), scale.negative};
       }),
       [](const Operation& operation) {
         return reads_scales(operation) &&
                has_scales_such_that(
                    operation, [](const Operand& operand) { return !operand.scale.is_e8m0(); });
       }},
      {"scale-divides",
       "A block's scale divides, as if its reciprocal had been stored",
       {kDequantizeRuns, "gemm/e4m3/e4m3/f32:block=tensor:scale-type=f32"},
       with_scales_read(
           [](const Number& scale, const Format&) { return rounded(Number{1} / scale, kF32); }),
       reads_scales},
      {"tile-scales-transposed",
       "The scales of tiles follow each other down the rows",
       {kQuantizeTiles, kDequantizeTiles, kTiledGemm},
       with_scale_table(has_tile_table, [](size_t row, size_t column, size_t rows,
                                           size_t) { return column * rows + row; }),
       [](const Operation& operation) { return has_scales_such_that(operation, has_tile_table); }},
      {"neighbouring-row-scale",
       "The two rows of each pair take each other's scales",
       {"quantize/bf16/e4m3/nearest:block=row:scale-type=f32",
        "dequantize/e4m3/f32:block=row:scale-type=bf16", kRowWiseGemm},
       with_scale_table(has_scales_for_each_row,
                        [](size_t row, size_t column, size_t rows, size_t columns) {
                          return std::min(row ^ 1, rows - 1) * columns + column;
                        }),
       [](const Operation& operation) {
         return has_scales_such_that(operation, has_scales_for_each_row);
       }},
      {"amax-misses-last-row",
       "A tile's last row is left out of amax, unless it is alone",
       {kQuantizeTiles, "quantize/f32/e4m3/nearest:block=tensor:scale-type=f32"},
       with_scales([](const Operation& operation, const Block& block) {
         if (block.rows > 1) scale_by_part(operation, block, block.rows - 1, block.length);
       }),
       [](const Operation& operation) {
         return quantizes(operation) && operation.a.block_rows > 1;
       }},
      {"amax-misses-ragged-edge",
       "In a ragged block, amax takes in only whole vectors of 32",
       {kQuantizeTiles, "quantize/f32/e4m3/nearest:block=row:scale-type=f32"},
       with_scales([](const Operation& operation, const Block& block) {
         if (block.length < operation.a.block_length)
           scale_by_part(operation, block, block.rows, block.length / 32 * 32);
       }),
       quantizes},
  };
}

}  // namespace reference
