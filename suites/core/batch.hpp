// The operands of one call, each in memory with guard bytes round it.
#pragma once

#include <mxconform/adapter.h>

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "spec/format.hpp"

namespace mxconform {

// Outputs start as this, so that an item that the target did not write shows.
inline constexpr std::uint8_t kPoison = 0xa5;

constexpr Bits poison_of(const Format& format) {
  return Bits{0x0101010101010101} * kPoison >> (64 - 8 * format.bytes());
}

// The type in which a format's codes travel.
std::uint32_t type_of(const Format& format);
std::string type_name(const Format& format);  // of that type: "u8"
std::size_t item_bytes(std::uint32_t type);

// How an operand lies in memory. The default is dense, row-major and aligned.
struct Placement {
  std::size_t offset = 0;       // items past an aligned address
  std::size_t row_padding = 0;  // items
  std::size_t column_step = 1;
  bool column_major = false;
  std::size_t alignment = 0;  // bytes; the offset and the row stride are rounded up to it
  // What an input's padding holds: 0xff is NaN in every format that has one.
  std::uint8_t padding = 0xff;
  bool contiguous = false;  // the alignment is of the address alone, and leaves no gap between rows
};

class Buffer {
 public:
  static constexpr std::size_t kGuardBytes = 1024;

  // Every byte of the storage becomes `fill`.
  void reset(std::uint32_t type, std::size_t rows, std::size_t columns, const Placement& placement,
             std::uint8_t fill);

  const mxconform_tensor& tensor() const { return tensor_; }
  std::size_t rows() const { return tensor_.rows; }
  std::size_t columns() const { return tensor_.columns; }
  std::size_t offset_bytes() const;
  std::span<std::uint8_t> storage() const {
    return {static_cast<std::uint8_t*>(tensor_.storage), tensor_.storage_bytes};
  }

  template <class T>
  T* data() const {
    return static_cast<T*>(tensor_.data);
  }
  Bits get(std::size_t row, std::size_t column = 0) const;
  void set(std::size_t row, std::size_t column, Bits bits);

  // All items, row by row, or column by column if `transposed`. T is an unsigned integer type.
  template <class T>
  void write(std::span<const T> items, bool transposed = false);
  template <class T>
  void read(std::span<T> items, bool transposed = false) const;

  // Of the first byte outside the items that is no longer poison: its distance from the first item.
  std::optional<std::ptrdiff_t> stray_write() const;

 private:
  bool is_dense() const;
  template <class Visit>
  void for_each_item(bool transposed, Visit visit) const;

  std::unique_ptr<std::uint8_t[]> memory_;
  std::size_t capacity_ = 0;
  mxconform_tensor tensor_{};
};

// Reused from call to call, so that its memory is too.
class Batch {
 public:
  void clear(std::size_t length);
  Buffer& add_input(std::uint32_t type, std::size_t rows, std::size_t columns = 1,
                    const Placement& placement = {});
  Buffer& add_output(std::uint32_t type, std::size_t rows, std::size_t columns = 1,
                     const Placement& placement = {});

  std::span<Buffer> inputs() { return {inputs_.data(), call_.input_count}; }
  std::span<Buffer> outputs() { return {outputs_.data(), call_.output_count}; }
  std::uint64_t digest_of_inputs(std::uint64_t seed = 0);  // with their padding
  const mxconform_call& call() const { return call_; }

  // Set where each output row depends only on the same row of the inputs that have this many rows.
  // A crash is then narrowed to one row.
  std::size_t independent_rows = 0;

 private:
  std::array<Buffer, MXCONFORM_MAX_OPERANDS> inputs_;
  std::array<Buffer, MXCONFORM_MAX_OPERANDS> outputs_;
  mxconform_call call_{};
};

}  // namespace mxconform
