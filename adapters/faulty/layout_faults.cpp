// Faults in shapes, strides, packings and scale layouts.
#include <algorithm>
#include <vector>

#include "faults.hpp"
#include "reference/tensors.hpp"

namespace reference {
namespace {

constexpr const char* kQuantize = "quantize/f32/e2m1/floor";
constexpr const char* kDequantize = "dequantize/e2m1/f32";

Change with_packing(Packing packing) {
  return [packing](Implementation& self) { self.a.packing = packing; };
}

void quantize_flattened(const Call& call, const Kernel& kernel) {
  const Items source(call.inputs[0]);
  const size_t length = call.length;
  std::vector<float> values(source.rows() * length);
  std::vector<u8> codes(values.size());
  std::vector<u8> scales((values.size() + 31) / 32);
  for (size_t row = 0; row < source.rows(); ++row)
    source.read(row, 0, length, &values[row * length]);
  kernel(
      {values.size(), 1, 2, {tensor_of(values, 1)}, {tensor_of(scales, 1), tensor_of(codes, 1)}});
  for_each_block({}, source.rows(), length, [&](size_t row, size_t block, size_t count) {
    const size_t first = row * length + block * 32;
    Items(call.outputs[0]).set(row, block, scales[first / 32]);
    Items(call.outputs[1]).write(row, block * 32, count, &codes[first]);
  });
}

void space_rows_unpadded(const Call& call, const Kernel& kernel) {
  kernel(call);
  const auto scales = mxconform::output<u8>(call, 0);
  const std::vector<u8> right(scales.data(), scales.data() + scales.rows());
  const size_t rows = call.inputs[0].rows;
  const size_t blocks = Operand().blocks_in(call.length);
  std::fill_n(scales.data(), scales.rows(), 127);
  for_each_block({}, rows, call.length, [&](size_t row, size_t block, size_t) {
    const auto offset = [&](size_t r) {
      return scale_offset(ScaleLayout::kAiter, r, block, rows, blocks);
    };
    scales[row / 32 * 32 * blocks + offset(row % 32)] = right[offset(row)];
  });
}

void transpose_tiles(const Call& call, const Kernel& kernel) {
  constexpr size_t kTile = 512;
  kernel(call);
  const auto scales = mxconform::output<u8>(call, 0);
  const std::vector<u8> right(scales.data(), scales.data() + scales.rows());
  const size_t down = (call.inputs[0].rows + 127) / 128;
  const size_t across = right.size() / kTile / down;
  for (size_t tile = 0; tile < down * across; ++tile) {
    std::copy_n(&right[tile * kTile], kTile,
                &scales[(tile % across * down + tile / across) * kTile]);
  }
}

Change on_ragged_rows(Change change) {
  return only_when([](const Call& call) { return call.length % 32 != 0; }, std::move(change));
}

void make_contiguous(mxconform_tensor& tensor) {
  tensor.row_stride = tensor.columns;
  tensor.column_stride = 1;
}

// A padding scale multiplies zeros, so it shows only if it is NaN.
void consume_padding(const Call& call, const Kernel& kernel) {
  kernel(call);
  const Items results(call.outputs[0]);
  const size_t blocks = Operand().blocks_in(call.length);
  const auto has_nan_padding = [&](size_t input, size_t row, size_t rows) {
    for (size_t block = blocks; block % 4 != 0; ++block) {
      const size_t offset = scale_offset(ScaleLayout::kCublas, row, block, rows, blocks);
      if (mxconform::input<u8>(call, input)[offset] == 0xFF) return true;
    }
    return false;
  };
  for (size_t m = 0; m < results.rows(); ++m) {
    for (size_t n = 0; n < results.columns(); ++n) {
      if (has_nan_padding(0, m, results.rows()) || has_nan_padding(2, n, results.columns())) {
        results.set(m, n, kQuietNan);
      }
    }
  }
}

// The amax of a ragged block takes in the item after the end of its row, if the storage has one.
void read_past_row(const Call& call, const Kernel& kernel) {
  kernel(call);
  if (call.length % 32 == 0) return;
  const mxconform_tensor& tensor = call.inputs[0];
  const Items source(tensor);
  const u8* end = static_cast<u8*>(tensor.storage) + tensor.storage_bytes;
  for (size_t row = 0; row < source.rows() && source.at(row, call.length) + 4 <= end; ++row) {
    u8& scale = mxconform::output<u8>(call, 0)(row, call.length / 32);
    scale = std::max(scale,
                     scale_under(Rule::kFloor, kE2m1, magnitude_of(source.get(row, call.length))));
  }
}

}  // namespace

Variants layout_faults() {
  return {
      {"nibbles-swapped",
       "The even element goes in the high nibble",
       {"pack/e2m1", "unpack/e2m1", "quantize/f32/e2m1/floor:pack=low-first",
        "dequantize/e2m1/f32:pack=low-first"},
       with_packing(Packing::kHighFirst),
       [](const Operation& operation) {
         return operation.a.element.bits == 4 && operation.a.packing == Packing::kLowFirst &&
                !operation.is_product();
       }},
      {"fp6-bytes-reversed",
       "Each three bytes of dense FP6 come in the other order",
       {"pack/e2m3"},
       around_calls([](const Call& call, const Kernel& kernel) {
         kernel(call);
         const auto bytes = mxconform::output<u8>(call, 0);
         for (size_t row = 0; row < bytes.rows(); ++row) {
           for (size_t i = 0; i + 2 < bytes.columns(); i += 3)
             std::swap(bytes(row, i), bytes(row, i + 2));
         }
       })},
      {"odd-element-dropped",
       "The last element of an odd row is not unpacked",
       {"unpack/e2m1"},
       around_calls([](Call call, const Kernel& kernel) {
         call.length -= call.length % 2;
         kernel(call);
       })},
      {"tail-joins-next-row",
       "Blocks are cut from the flattened tensor",
       {kQuantize},
       around_calls(quantize_flattened)},
      {"tail-reads-past-row",
       "The amax of a ragged block takes in one item too many",
       {kQuantize},
       around_calls(read_past_row)},
      {"tail-writes-past-row",
       "Writes one code after the end of a ragged last row",
       {kQuantize},
       around_calls([](const Call& call, const Kernel& kernel) {
         kernel(call);
         const Items codes(call.outputs[1]);
         if (call.length % 32 != 0) codes.at(codes.rows() - 1, call.length - 1)[1] = 0;
       })},
      {"swizzle-stride",
       "Groups of 32 scale rows are spaced by the unpadded column count",
       {"quantize/f32/e2m1/floor:scales=aiter"},
       around_calls(space_rows_unpadded)},
      {"swizzle-tiles-transposed",
       "The 128x4 tiles follow each other down the rows",
       {"quantize/f32/e4m3/floor:scales=cublas"},
       around_calls(transpose_tiles)},
      {"padding-unwritten",
       "The padding of a scale table keeps what it held",
       {"quantize/f32/nvfp4/nearest:scales=cublas", "quantize/bf16/e2m1/floor:scales=zz"},
       [](Implementation& self) { self.fills_padding = false; }},
      {"padding-overwritten",
       "The padding of a scale table arrives as zeros, and is set to the scale 1",
       {"quantize/bf16/e4m3/floor:scales=cublas:padding=zero"},
       both([](Implementation& self) { self.fills_padding = false; },
            around_calls([](const Call& call, const Kernel& kernel) {
              const auto scales = mxconform::output<u8>(call, 0);
              std::fill_n(scales.data(), scales.rows(), 127);
              kernel(call);
            }))},
      {"long-row-cut",
       "Stops after 4,096 elements of a row",
       {kQuantize, kDequantize, "pack/e2m1"},
       around_calls([](Call call, const Kernel& kernel) {
         call.length = std::min<size_t>(call.length, 4096);
         kernel(call);
       })},
      {"ragged-ties-away",
       "The path for ragged rows rounds ties away",
       {kQuantize, "quantize/f32/e4m3/floor"},
       on_ragged_rows(
           with_encoder([](Encoder& encoder) { encoder.rounding = Rounding::kTiesAway; }))},
      {"ragged-scale-0-is-zero",
       "In the path for ragged rows, scale code 0 multiplies as zero",
       {kDequantize},
       on_ragged_rows(with_decoding([](u64 code, const Format& format) {
         return code == 0 ? Number{} : decode(code, format);
       }))},
      {"swizzle-ignored",
       "Scales lie in Ascend's tiles, although cuBLAS's are declared",
       {"quantize/f32/e4m3/floor:scales=cublas", "dequantize/e4m3/f32:scales=cublas",
        "dot/e2m1/e2m1/f32:a-scales=cublas"},
       [](Implementation& self) { self.a.layout = ScaleLayout::kZz; }},
      {"padding-consumed",
       "Zeroed padding elements are multiplied by their padding scales",
       {"gemm/e2m1/e2m1/f32:a-scales=cublas:b-scales=cublas"},
       around_calls(consume_padding)},
      {"stride-ignored",
       "A strided view is read as contiguous",
       {kQuantize},
       around_calls([](Call call, const Kernel& kernel) {
         make_contiguous(call.inputs[0]);
         kernel(call);
       })},
      {"second-stride-ignored",
       "Strided codes are read as contiguous",
       {kDequantize, "gemm/e4m3/e4m3/f32"},
       around_calls([](Call call, const Kernel& kernel) {
         make_contiguous(call.inputs[1]);
         kernel(call);
       })},
      {"output-stride-ignored",
       "A strided output is written as contiguous",
       {kDequantize, "pack/e2m1", "gemm/e4m3/e4m3/f32"},
       around_calls([](Call call, const Kernel& kernel) {
         make_contiguous(call.outputs[0]);
         kernel(call);
       })},
      {"first-scale-reused",
       "Every block of a row is read under the row's first scale",
       {kDequantize, "dot/e2m1/e2m1/f32"},
       around_calls([](Call call, const Kernel& kernel) {
         call.inputs[0].column_stride = 0;
         kernel(call);
       }),
       [](const Operation& operation) {
         return reads_scales(operation) && operation.a.layout == ScaleLayout::kLinear &&
                !operation.a.transposed && operation.a.block_length != Operand::kWhole;
       }},
  };
}

}  // namespace reference
