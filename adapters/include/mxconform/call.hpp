// Typed access to the operands of a call. C++17.
#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <type_traits>

#include "adapter.h"

namespace mxconform {

using Call = mxconform_call;

namespace detail {

inline constexpr std::uint32_t kNoType = MXCONFORM_F64 + 1;

template <class Qualified>
constexpr std::uint32_t type_of() {
  using T = std::remove_cv_t<Qualified>;
  if (std::is_same_v<T, std::uint8_t> || std::is_same_v<T, std::int8_t>) return MXCONFORM_U8;
  if (std::is_same_v<T, std::uint16_t>) return MXCONFORM_U16;
  if (std::is_same_v<T, std::uint32_t>) return MXCONFORM_U32;
  if (std::is_same_v<T, float>) return MXCONFORM_F32;
  if (std::is_same_v<T, double>) return MXCONFORM_F64;
  return kNoType;
}

inline std::string type_name(std::uint32_t type) {
  constexpr const char* kNames[] = {"u8", "u16", "u32", "f32", "f64", "other"};
  return kNames[type < kNoType ? type : kNoType];
}

}  // namespace detail

// An operand as items of T. Throws if it holds another type.
template <class T>
class View {
 public:
  explicit View(const mxconform_tensor& tensor) : tensor_(tensor) {
    if (tensor.type != detail::type_of<T>()) {
      throw std::invalid_argument("the operand holds " + detail::type_name(tensor.type) + ", not " +
                                  detail::type_name(detail::type_of<T>()));
    }
  }

  T* data() const { return static_cast<T*>(tensor_.data); }
  T* row(std::size_t index) const { return data() + index * tensor_.row_stride; }
  T& operator[](std::size_t index) const { return *row(index); }
  T& operator()(std::size_t r, std::size_t c) const { return row(r)[c * tensor_.column_stride]; }
  std::size_t rows() const { return tensor_.rows; }
  std::size_t columns() const { return tensor_.columns; }
  std::size_t row_stride() const { return tensor_.row_stride; }
  std::size_t column_stride() const { return tensor_.column_stride; }

 private:
  const mxconform_tensor& tensor_;
};

template <class T>
View<const T> input(const Call& call, std::size_t index) {
  if (index >= call.input_count) throw std::out_of_range("no input " + std::to_string(index));
  return View<const T>(call.inputs[index]);
}

template <class T>
View<T> output(const Call& call, std::size_t index) {
  if (index >= call.output_count) throw std::out_of_range("no output " + std::to_string(index));
  return View<T>(call.outputs[index]);
}

// The constants that a library publishes. Those left NaN are not judged.
using Limits = mxconform_limits;

}  // namespace mxconform
