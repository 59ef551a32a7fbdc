#include "tensors.hpp"

#include <array>
#include <bit>
#include <cstring>
#include <utility>

namespace reference {
namespace {

static_assert(std::endian::native == std::endian::little, "items are read as the low bytes of u64");

constexpr size_t kItemBytes[] = {1, 2, 4, 4, 8};
// The most that a packed block takes, and one more for whole-word access to its last group.
constexpr size_t kPackedBytes = 25;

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
void for_each_pair(const Operand& operand, Visit visit) {
  const size_t bytes = operand.block_length / 2;
  if (operand.packing == Packing::kSplit) {
    for (size_t byte = 0; byte < bytes; ++byte) visit(byte, byte, byte + bytes);
  } else if (operand.packing == Packing::kHighFirst) {
    for (size_t byte = 0; byte < bytes; ++byte) visit(byte, 2 * byte + 1, 2 * byte);
  } else {
    for (size_t byte = 0; byte < bytes; ++byte) visit(byte, 2 * byte, 2 * byte + 1);
  }
}

size_t tiles_in(size_t count, size_t tile) { return (count + tile - 1) / tile; }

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

u64 Items::get(size_t row, size_t column) const {
  u64 bits = 0;
  copy_item(&bits, at(row, column), size_);
  return bits;
}

void Items::set(size_t row, size_t column, u64 bits) const {
  copy_item(at(row, column), &bits, size_);
}

void Items::copy_each(u8* to, size_t to_step, const u8* from, size_t from_step,
                      size_t count) const {
  const size_t size = size_;
  for (size_t i = 0; i < count; ++i) copy_item(to + i * to_step, from + i * from_step, size);
}

size_t Codes::first_byte(size_t block) const { return block * bytes_for(operand_.block_length); }

size_t Codes::bytes_for(size_t count) const {
  if (operand_.packing == Packing::kSplit) return operand_.block_length / 2;
  return tiles_in(count * operand_.element.bits, 8);
}

void Codes::unpack(size_t row, size_t block, size_t count, u8* __restrict codes) const {
  std::array<u8, kPackedBytes> packed{};
  bytes_.read(row, first_byte(block), bytes_for(count), packed.data());
  if (operand_.element.bits == 4) {
    return for_each_pair(operand_, [&](size_t byte, size_t low, size_t high) {
      codes[low] = packed[byte] & 0xF;
      codes[high] = packed[byte] >> 4;
    });
  }
  for (size_t i = 0; i < count; ++i) {
    codes[i] = (packed[6 * i / 8] | packed[6 * i / 8 + 1] << 8) >> 6 * i % 8 & 0x3F;
  }
}

void Codes::pack(size_t row, size_t block, size_t count, const u8* codes) const {
  std::array<u8, kPackedBytes> packed{};
  if (operand_.element.bits == 4) {
    for_each_pair(operand_, [&](size_t byte, size_t low, size_t high) {
      packed[byte] = codes[low] | codes[high] << 4;
    });
  } else {
    for (size_t group = 0; group < 8; ++group, codes += 4) {
      const u32 stream = codes[0] | codes[1] << 6 | codes[2] << 12 | codes[3] << 18;
      std::memcpy(&packed[3 * group], &stream, sizeof stream);
    }
  }
  bytes_.write(row, first_byte(block), bytes_for(count), packed.data());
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
      bytes_(tensor, operand.transposed && layout_ == ScaleLayout::kLinear),
      rows_(rows),
      blocks_(operand.blocks_in(length)) {}

void Scales::clear_padding() const {
  if (layout_ == ScaleLayout::kLinear) return;
  const bool is_aiter = layout_ == ScaleLayout::kAiter || layout_ == ScaleLayout::kAiter256;
  const u8 fill = is_aiter ? kE8m0.bias : 0;
  for (size_t byte = 0; byte < bytes_.rows(); ++byte) *bytes_.at(byte, 0) = fill;
}

}  // namespace reference
