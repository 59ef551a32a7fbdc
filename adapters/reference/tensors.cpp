#include "tensors.hpp"

#include <array>
#include <bit>
#include <cstring>
#include <utility>

namespace reference {
namespace {

static_assert(std::endian::native == std::endian::little, "items are read as the low bytes of u64");

constexpr size_t kItemBytes[] = {1, 2, 4, 4, 8};

// A fixed size makes each copy one instruction.
void copy_item(void* to, const void* from, size_t size) {
  switch (size) {
    case 1:
      return void(std::memcpy(to, from, 1));
    case 2:
      return void(std::memcpy(to, from, 2));
    case 4:
      return void(std::memcpy(to, from, 4));
    default:
      return void(std::memcpy(to, from, 8));
  }
}

// Calls visit(byte, low, high) with the elements that each byte of an FP4 block holds.
template <class Visit>
void for_each_pair(Packing packing, size_t bytes, Visit visit) {
  if (packing == Packing::kSplit) {
    for (size_t byte = 0; byte < bytes; ++byte) visit(byte, byte, byte + bytes);
  } else if (packing == Packing::kHighFirst) {
    for (size_t byte = 0; byte < bytes; ++byte) visit(byte, 2 * byte + 1, 2 * byte);
  } else {
    for (size_t byte = 0; byte < bytes; ++byte) visit(byte, 2 * byte, 2 * byte + 1);
  }
}

}  // namespace

Items::Items(const mxconform_tensor& tensor, bool transposed)
    : data_(static_cast<u8*>(tensor.data)),
      size_(kItemBytes[tensor.type]),
      rows_(tensor.rows),
      columns_(tensor.columns),
      row_step_(tensor.row_stride * size_),
      step_(tensor.column_stride * size_) {
  if (!transposed) return;
  std::swap(rows_, columns_);
  std::swap(row_step_, step_);
}

u64 Items::get_wide(size_t row, size_t column) const {
  u64 bits = 0;
  copy_item(&bits, at(row, column), size_);
  return bits;
}

void Items::set_wide(size_t row, size_t column, u64 bits) const {
  copy_item(at(row, column), &bits, size_);
}

void Items::copy_each(u8* to, size_t to_step, const u8* from, size_t from_step,
                      size_t count) const {
  const size_t size = size_;
  if (to_step == size && from_step == size) return void(std::memcpy(to, from, count * size));
  for (size_t i = 0; i < count; ++i) copy_item(to + i * to_step, from + i * from_step, size);
}

Codes::Codes(const mxconform_tensor& tensor, const Operand& operand, size_t length)
    : bytes_(tensor, operand.transposed),
      packing_(operand.packing),
      bits_(operand.element.bits),
      width_(operand.block_width(length)),
      // One more byte, for whole-word access to the last group of FP6.
      packed_(packing_ == Packing::kBytes ? 0 : bytes_for(width_) + 1) {}

size_t Codes::bytes_for(size_t count) const {
  return tiles_in((packing_ == Packing::kSplit ? width_ : count) * bits_, 8);
}

void Codes::unpack(size_t row, size_t block, size_t count, u8* __restrict codes) {
  u8* packed = packed_.data();
  bytes_.read(row, block * bytes_for(width_), bytes_for(count), packed);
  if (bits_ == 4) {
    return for_each_pair(packing_, bytes_for(count), [=](size_t byte, size_t low, size_t high) {
      codes[low] = packed[byte] & 0xF;
      codes[high] = packed[byte] >> 4;
    });
  }
  for (size_t i = 0; i < count; ++i) {
    codes[i] = (packed[6 * i / 8] | packed[6 * i / 8 + 1] << 8) >> 6 * i % 8 & 0x3F;
  }
}

void Codes::pack(size_t row, size_t block, size_t count, const u8* __restrict codes) {
  u8* packed = packed_.data();
  if (bits_ == 4) {
    for_each_pair(packing_, bytes_for(count), [=](size_t byte, size_t low, size_t high) {
      packed[byte] = codes[low] | codes[high] << 4;
    });
  } else {
    for (size_t group = 0; 4 * group < count; ++group, codes += 4) {
      const u32 stream = codes[0] | codes[1] << 6 | codes[2] << 12 | codes[3] << 18;
      std::memcpy(&packed[3 * group], &stream, sizeof stream);
    }
  }
  bytes_.write(row, block * bytes_for(width_), bytes_for(count), packed);
}

size_t scale_offset(ScaleLayout layout, size_t row, size_t block, size_t rows, size_t blocks) {
  const auto tile_start = [&](size_t height, size_t width) {
    return (row / height * tiles_in(blocks, width) + block / width) * height * width;
  };
  switch (layout) {
    case ScaleLayout::kCublas:
      return tile_start(128, 4) + row % 32 * 16 + row % 128 / 32 * 4 + block % 4;
    case ScaleLayout::kAiter:
    case ScaleLayout::kAiter256:
      return tile_start(32, 8) + block % 4 * 64 + row % 16 * 4 + block % 8 / 4 * 2 + row % 32 / 16;
    case ScaleLayout::kZz:
    case ScaleLayout::kNn:
      return tile_start(16, 2) + row % 16 * 2 + block % 2;
    case ScaleLayout::kOwn:  // block by block, with a gap after each
      return block * (rows + 1) + row;
    default:
      return row * blocks + block;
  }
}

Scales::Scales(const mxconform_tensor& tensor, const Operand& operand, size_t rows, size_t length)
    : layout_(operand.layout),
      items_(tensor, operand.transposed && layout_ == ScaleLayout::kLinear),
      block_rows_(operand.block_rows),
      rows_(tiles_in(rows, block_rows_)),
      blocks_(operand.blocks_in(length)) {}

void Scales::clear_padding() const {
  if (layout_ == ScaleLayout::kLinear) return;
  const bool is_aiter = layout_ == ScaleLayout::kAiter || layout_ == ScaleLayout::kAiter256;
  const u8 fill = is_aiter ? kE8m0.bias : 0;
  for (size_t i = 0; i < items_.rows(); ++i) items_.set(i, 0, fill);
}

}  // namespace reference
