// For tests: runs an operation, by name, on small operands given as bit patterns.
#pragma once

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "tensors.hpp"
#include "variant.hpp"

namespace reference {

using Bytes = std::vector<u8>;

class Trial {
 public:
  Trial() noexcept = default;
  explicit Trial(Change change, OwnFormats own = {}) : change_(std::move(change)), own_(own) {}

  void run(const std::string& operation, const Call& call) const {
    kernel_of(implementation_of(operation, change_, own_))(call);
  }

  u8 encode(const std::string& operation, u32 value, u32 random = 0) const {
    std::vector<float> values{float_of(value)};
    std::vector<u32> words{random};
    Bytes codes(1);
    run(operation, {1, 2, 1, {tensor_of(values, 1), tensor_of(words, 1)}, {tensor_of(codes, 1)}});
    return codes[0];
  }

  float decode(const std::string& operation, u8 code) const {
    Bytes codes{code};
    std::vector<float> values(1);
    run(operation, {1, 1, 1, {tensor_of(codes, 1)}, {tensor_of(values, 1)}});
    return values[0];
  }

  mxconform::Limits limits(const std::string& operation) const {
    std::vector<double> fields(16);
    run(operation, {1, 0, 1, {}, {tensor_of(fields, 16)}});
    mxconform::Limits limits;
    std::copy(fields.begin(), fields.end(), reinterpret_cast<double*>(&limits));
    return limits;
  }

  template <class Scale>
  float dequantize(const std::string& operation, Scale scale, u8 code) const {
    std::vector<Scale> scales{scale};
    Bytes codes{code};
    std::vector<float> values(1);
    run(operation, {1, 2, 1, {tensor_of(scales, 1), tensor_of(codes, 1)}, {tensor_of(values, 1)}});
    return values[0];
  }

  // One block: the scale, then a code for each of `bits`. The other elements are zero.
  Bytes quantize(const std::string& operation, const std::vector<u32>& bits) const {
    std::vector<float> values(implementation_of(operation, nullptr, own_).a.block_length);
    std::transform(bits.begin(), bits.end(), values.begin(), float_of);
    Bytes result(1);
    Bytes codes(values.size());
    run(operation,
        {values.size(), 1, 2, {tensor_of(values, 1)}, {tensor_of(result, 1), tensor_of(codes, 1)}});
    result.insert(result.end(), codes.begin(), codes.begin() + bits.size());
    return result;
  }

  // Under float32 scales, of which the table has `table_rows` x `table_columns`.
  std::pair<std::vector<float>, Bytes> quantize(const std::string& operation,
                                                std::vector<float> values, size_t rows,
                                                size_t table_rows, size_t table_columns) const {
    std::vector<float> scales(table_rows * table_columns);
    Bytes codes(values.size());
    run(operation, {values.size() / rows,
                    1,
                    2,
                    {tensor_of(values, rows)},
                    {tensor_of(scales, table_rows), tensor_of(codes, rows)}});
    return {scales, codes};
  }

  Bytes pack(const std::string& operation, Bytes codes, size_t byte_count) const {
    Bytes bytes(byte_count);
    run(operation, {codes.size(), 1, 1, {tensor_of(codes, 1)}, {tensor_of(bytes, 1)}});
    return bytes;
  }

  // The first result of an operand, in `rows` rows, times itself.
  float square(const std::string& operation, Bytes scales, Bytes codes, size_t rows = 1) const {
    const bool is_linear =
        implementation_of(operation, nullptr, own_).a.layout == ScaleLayout::kLinear;
    const mxconform_tensor s = tensor_of(scales, is_linear ? rows : scales.size());
    const mxconform_tensor a = tensor_of(codes, rows);
    std::vector<float> results(rows * rows);
    run(operation, {a.columns, 4, 1, {s, a, s, a}, {tensor_of(results, rows)}});
    return results[0];
  }

 private:
  Change change_;
  OwnFormats own_;
};

}  // namespace reference
