// For tests: operands in host memory.
#pragma once

#include <cstddef>
#include <mxconform/call.hpp>
#include <vector>

namespace mxconform::device {

template <class T>
mxconform_tensor matrix_in(std::vector<T>& items, std::size_t rows, std::size_t columns) {
  return {items.data(),
          rows,
          columns,
          columns,
          1,
          detail::type_of<T>(),
          items.data(),
          items.size() * sizeof(T)};
}

template <class T>
mxconform_tensor column_in(std::vector<T>& items) {
  return matrix_in(items, items.size(), 1);
}

inline Call call_with(std::size_t length, const std::vector<mxconform_tensor>& inputs,
                      const std::vector<mxconform_tensor>& outputs) {
  Call call{length};
  for (const mxconform_tensor& tensor : inputs) call.inputs[call.input_count++] = tensor;
  for (const mxconform_tensor& tensor : outputs) call.outputs[call.output_count++] = tensor;
  return call;
}

}  // namespace mxconform::device
