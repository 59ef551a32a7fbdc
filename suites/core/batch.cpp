#include "suites/core/batch.hpp"

#include <algorithm>
#include <vector>

#include "spec/layout.hpp"
#include "suites/core/digest.hpp"

namespace mxconform {
namespace {

// Unchecked room after the guard, so that a long overrun is a finding and not a corrupt heap.
constexpr std::size_t kSlackBytes = std::size_t{1} << 20;

template <class Visit>
void with_items(const mxconform_tensor& tensor, Visit visit) {
  switch (item_bytes(tensor.type)) {
    case 1:
      return visit(static_cast<std::uint8_t*>(tensor.data));
    case 2:
      return visit(static_cast<std::uint16_t*>(tensor.data));
    case 4:
      return visit(static_cast<std::uint32_t*>(tensor.data));
    default:
      return visit(static_cast<std::uint64_t*>(tensor.data));
  }
}

// Free of early exits, so that it vectorises.
bool all_poison(std::span<const std::uint8_t> bytes) {
  std::uint8_t differences = 0;
  for (const std::uint8_t byte : bytes) differences |= byte ^ kPoison;
  return differences == 0;
}

}  // namespace

std::uint32_t type_of(const Format& format) {
  if (format.bits <= 8) return MXCONFORM_U8;
  if (format.bits == 16) return MXCONFORM_U16;
  return format.bits == 32 ? MXCONFORM_F32 : MXCONFORM_F64;
}

std::string type_name(const Format& format) {
  return std::string(format.bits <= 8 ? "u8" : format.bits == 16 ? "u16" : format.name);
}

std::size_t item_bytes(std::uint32_t type) {
  constexpr std::size_t kBytes[] = {1, 2, 4, 4, 8};
  return kBytes[type];
}

void Buffer::reset(std::uint32_t type, std::size_t rows, std::size_t columns,
                   const Placement& placement, std::uint8_t fill) {
  const std::size_t item = item_bytes(type);
  const std::size_t unit = std::max<std::size_t>(placement.alignment / item, 1);
  const auto [lines, line_items] =
      placement.column_major ? std::pair(columns, rows) : std::pair(rows, columns);
  const std::size_t line_stride =
      round_up(line_items * placement.column_step + placement.row_padding,
               line_items > 1 && !placement.contiguous ? unit : 1);
  const std::size_t offset = round_up(placement.offset, unit) * item;
  // One more line of guard catches a row too many.
  const std::size_t bytes = kGuardBytes + offset + (lines + 1) * line_stride * item + kGuardBytes;

  if (bytes > capacity_) {
    capacity_ = bytes;
    memory_ = std::make_unique_for_overwrite<std::uint8_t[]>(kGuardBytes + bytes + kSlackBytes);
  }
  void* storage = memory_.get();
  std::size_t room = kGuardBytes + bytes;
  std::align(kGuardBytes, bytes, storage, room);
  std::memset(storage, fill, bytes);

  tensor_ = {static_cast<std::uint8_t*>(storage) + kGuardBytes + offset,
             rows,
             columns,
             line_stride,
             placement.column_step,
             type,
             storage,
             bytes};
  if (placement.column_major) std::swap(tensor_.row_stride, tensor_.column_stride);
}

std::size_t Buffer::offset_bytes() const {
  return data<std::uint8_t>() - storage().data() - kGuardBytes;
}

bool Buffer::is_dense() const {
  return tensor_.column_stride == 1 && tensor_.row_stride == columns();
}

Bits Buffer::get(std::size_t row, std::size_t column) const {
  Bits bits = 0;
  with_items(tensor_, [&](auto* items) {
    bits = items[row * tensor_.row_stride + column * tensor_.column_stride];
  });
  return bits;
}

void Buffer::set(std::size_t row, std::size_t column, Bits bits) {
  with_items(tensor_, [&](auto* items) {
    items[row * tensor_.row_stride + column * tensor_.column_stride] = bits;
  });
}

template <class Visit>
void Buffer::for_each_item(bool transposed, Visit visit) const {
  std::array extents{rows(), columns()};
  std::array strides{tensor_.row_stride, tensor_.column_stride};
  if (transposed) {
    std::swap(extents[0], extents[1]);
    std::swap(strides[0], strides[1]);
  }
  const bool in_order = is_dense() && !transposed;
  with_items(tensor_, [=](auto* items) {
    if (in_order) {
      for (std::size_t i = 0; i < extents[0] * extents[1]; ++i) visit(items[i], i);
      return;
    }
    for (std::size_t outer = 0; outer < extents[0]; ++outer) {
      for (std::size_t inner = 0; inner < extents[1]; ++inner) {
        visit(items[outer * strides[0] + inner * strides[1]], outer * extents[1] + inner);
      }
    }
  });
}

template <class T>
void Buffer::write(std::span<const T> items, bool transposed) {
  for_each_item(transposed, [from = items.data()](auto& item, std::size_t i) { item = from[i]; });
}

template <class T>
void Buffer::read(std::span<T> items, bool transposed) const {
  for_each_item(transposed, [to = items.data()](auto& item, std::size_t i) { to[i] = item; });
}

template void Buffer::write(std::span<const std::uint8_t>, bool);
template void Buffer::write(std::span<const std::uint32_t>, bool);
template void Buffer::write(std::span<const std::uint64_t>, bool);
template void Buffer::read(std::span<std::uint8_t>, bool) const;
template void Buffer::read(std::span<std::uint32_t>, bool) const;
template void Buffer::read(std::span<std::uint64_t>, bool) const;

std::optional<std::ptrdiff_t> Buffer::stray_write() const {
  const std::size_t item = item_bytes(tensor_.type);
  const std::ptrdiff_t start = data<std::uint8_t>() - storage().data();
  if (is_dense() && all_poison(storage().first(start)) &&
      all_poison(storage().subspan(start + rows() * columns() * item))) {
    return std::nullopt;
  }
  std::vector<std::uint8_t> rest(storage().begin(), storage().end());
  for_each_item(false, [&](auto& written, std::size_t) {
    std::memset(&rest[reinterpret_cast<std::uint8_t*>(&written) - storage().data()], kPoison,
                sizeof(written));
  });
  if (all_poison(rest)) return std::nullopt;
  return std::ranges::find_if(rest, [](std::uint8_t byte) { return byte != kPoison; }) -
         rest.begin() - start;
}

void Batch::clear(std::size_t length) {
  call_.length = length;
  call_.input_count = call_.output_count = independent_rows = 0;
}

Buffer& Batch::add_input(std::uint32_t type, std::size_t rows, std::size_t columns,
                         const Placement& placement) {
  Buffer& buffer = inputs_.at(call_.input_count);
  buffer.reset(type, rows, columns, placement, placement.padding);
  call_.inputs[call_.input_count++] = buffer.tensor();
  return buffer;
}

Buffer& Batch::add_output(std::uint32_t type, std::size_t rows, std::size_t columns,
                          const Placement& placement) {
  Buffer& buffer = outputs_.at(call_.output_count);
  buffer.reset(type, rows, columns, placement, kPoison);
  call_.outputs[call_.output_count++] = buffer.tensor();
  return buffer;
}

std::uint64_t Batch::digest_of_inputs(std::uint64_t seed) {
  for (const Buffer& input : inputs()) seed = digest_of(input.storage(), seed);
  return seed;
}

}  // namespace mxconform
