// Where items, packed codes and scales lie. Indices are always (row, place along the blocks).
#pragma once

#include <algorithm>
#include <cstring>
#include <mxconform/call.hpp>
#include <utility>
#include <vector>

#include "operation.hpp"

namespace reference {

// `items` as a contiguous tensor.
template <class T>
mxconform_tensor tensor_of(std::vector<T>& items, size_t rows) {
  const size_t columns = items.size() / rows;
  const u32 type = mxconform::detail::type_of<T>();
  return {items.data(), rows, columns, columns, 1, type, items.data(), items.size() * sizeof(T)};
}

// A tensor's items as bit patterns, whatever their type.
class Items {
 public:
  explicit Items(const mxconform_tensor& tensor, bool transposed = false);

  size_t rows() const { return rows_; }
  size_t columns() const { return columns_; }
  u8* at(size_t row, size_t column) const { return data_ + row * row_step_ + column * step_; }
  u64 get(size_t row, size_t column = 0) const {
    return size_ == 1 ? *at(row, column) : get_wide(row, column);
  }
  void set(size_t row, size_t column, u64 bits) const {
    if (size_ != 1) return set_wide(row, column, bits);
    *at(row, column) = bits;
  }
  // `count` items of a row, to or from a contiguous array.
  void read(size_t row, size_t first, size_t count, void* items) const {
    copy(static_cast<u8*>(items), size_, at(row, first), step_, count);
  }
  void write(size_t row, size_t first, size_t count, const void* items) const {
    copy(at(row, first), step_, static_cast<const u8*>(items), size_, count);
  }

 private:
  u64 get_wide(size_t row, size_t column) const;
  void set_wide(size_t row, size_t column, u64 bits) const;
  void copy(u8* to, size_t to_step, const u8* from, size_t from_step, size_t count) const {
    const size_t bytes = count * size_;
    if (to_step != from_step || bytes % 16 != 0)
      return copy_each(to, to_step, from, from_step, count);
    // For one block, a call to memcpy would cost more than the copy.
    for (size_t done = 0; done < bytes; done += 16) std::memcpy(to + done, from + done, 16);
  }
  void copy_each(u8* to, size_t to_step, const u8* from, size_t from_step, size_t count) const;

  u8* data_;
  size_t size_;
  size_t rows_;
  size_t columns_;
  size_t row_step_;
  size_t step_;
};

// Element codes in their packing, read and written one row of a block at a time, one code a byte.
class Codes {
 public:
  Codes(const mxconform_tensor& tensor, const Operand& operand, size_t length);

  size_t rows() const { return bytes_.rows(); }
  // `codes` has room for a whole row of the block, and what follows `count` may be changed.
  void read(size_t row, size_t block, size_t count, u8* codes) {
    if (packing_ != Packing::kBytes) return unpack(row, block, count, codes);
    bytes_.read(row, block * width_, count, codes);
  }
  // `codes` is a whole row of the block, zero after `count`.
  void write(size_t row, size_t block, size_t count, const u8* codes) {
    if (packing_ != Packing::kBytes) return pack(row, block, count, codes);
    bytes_.write(row, block * width_, count, codes);
  }

 private:
  void unpack(size_t row, size_t block, size_t count, u8* __restrict codes);
  void pack(size_t row, size_t block, size_t count, const u8* __restrict codes);
  size_t bytes_for(size_t count) const;

  Items bytes_;
  Packing packing_;
  size_t bits_;
  size_t width_;
  std::vector<u8> packed_;
};

size_t scale_offset(ScaleLayout layout, size_t row, size_t block, size_t rows, size_t blocks);

// Each block's scale, as a code or a float's bits. `row` is any of the tensor's rows in the block.
class Scales {
 public:
  Scales(const mxconform_tensor& tensor, const Operand& operand, size_t rows, size_t length);

  u32 get(size_t row, size_t block) const {
    const auto [down, across] = place_of(row, block);
    return items_.get(down, across);
  }
  void set(size_t row, size_t block, u32 scale) const {
    const auto [down, across] = place_of(row, block);
    items_.set(down, across, scale);
  }
  void clear_padding() const;

 private:
  std::pair<size_t, size_t> place_of(size_t row, size_t block) const {
    if (block_rows_ > 1) row /= block_rows_;
    if (layout_ == ScaleLayout::kLinear) return {row, block};
    return {scale_offset(layout_, row, block, rows_, blocks_), 0};
  }

  ScaleLayout layout_;
  Items items_;
  size_t block_rows_;
  size_t rows_;  // of the table
  size_t blocks_;
};

// Calls visit(row, block, count) for every `step`th row. `count` is short of a block only at the
// end of a row.
template <class Visit>
void for_each_block(const Operand& operand, size_t rows, size_t length, Visit visit,
                    size_t step = 1) {
  const size_t whole = operand.block_length;
  for (size_t row = 0; row < rows; row += step) {
    for (size_t block = 0; block * whole < length; ++block) {
      visit(row, block, std::min(whole, length - block * whole));
    }
  }
}

}  // namespace reference
