// dot and gemm: the exact sum, rounded once.
#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "implementation.hpp"
#include "tensors.hpp"

namespace reference {
namespace {

constexpr std::int64_t kUncountable = 1;

// One operand of a call, with some of its rows decoded.
class Rows {
 public:
  Rows(const Implementation& self, const Operand& operand, size_t block_length)
      : operand_(operand), keeps_numbers_(self.sum != nullptr) {
    operand_.block_length = block_length;
    for (size_t code = 0; code < 256; ++code) {
      scale_values_[code] = self.decode(code, operand.scale);
      const Number& value = values_[code] = self.decode(code, operand.element);
      const bool countable = value.is_finite() && operand.element.bits <= 8;
      code_counts_[code] = countable ? value.count_of(unit()) : kUncountable;
    }
  }

  // Takes this operand's tensors from the call, starting at input `next`.
  void bind(const Call& call, size_t& next) {
    scale_tensor_ = operand_.layout == ScaleLayout::kNone ? nullptr : &call.inputs[next++];
    tensor_ = &call.inputs[next++];
    length_ = call.length;
    blocks_ = operand_.blocks_in(length_);
  }
  void set_tensor_scale(const Number& scale) { tensor_scale_ = scale; }

  void load(size_t first, size_t rows) {
    scales_.assign(rows * blocks_, Number{1});
    codes_.assign(rows * blocks_, {});
    const Codes packed(*tensor_, operand_);
    const Items items(*tensor_, operand_.transposed);
    std::optional<Scales> scales;
    if (scale_tensor_ != nullptr) scales.emplace(*scale_tensor_, operand_, packed.rows(), length_);
    for_each_block(operand_, rows, length_, [&](size_t row, size_t block, size_t count) {
      const size_t index = row * blocks_ + block;
      if (scales) scales_[index] = scale_values_[(*scales)(first + row, block)];
      if (tensor_scale_) scales_[index] = scales_[index] * *tensor_scale_;
      u8* codes = codes_[index].data();
      if (operand_.element.bits == 16) {
        items.read(first + row, block * operand_.block_length, count, codes);
      } else {
        packed.read(first + row, block, count, codes);
        if (count < operand_.block_length) std::fill(codes + count, codes + 32, 0);
      }
    });
    if (keeps_numbers_) decode_numbers();
  }

  size_t blocks() const { return blocks_; }
  size_t block_length() const { return operand_.block_length; }
  // Counts are even, even under a hook that decodes to one more place than the format has.
  int unit() const { return operand_.element.emin() - operand_.element.mantissa_bits - 2; }
  // An element as a whole number of 2^unit(), or kUncountable: for Inf, NaN and 16-bit operands.
  std::int64_t count(size_t index, size_t i) const { return code_counts_[codes_[index][i]]; }
  Number element(size_t index, size_t i) const {
    const auto& codes = codes_[index];
    if (operand_.element.bits <= 8) return values_[codes[i]];
    return decode(codes[2 * i] | codes[2 * i + 1] << 8, operand_.element);
  }
  std::span<const Number> scales(size_t row) const { return {&scales_[row * blocks_], blocks_}; }
  std::span<const Number> numbers(size_t row) const {
    return {&numbers_[row * blocks_ * block_length()], blocks_ * block_length()};
  }

 private:
  void decode_numbers() {
    numbers_.clear();
    for (size_t index = 0; index < codes_.size(); ++index) {
      for (size_t i = 0; i < block_length(); ++i) numbers_.push_back(element(index, i));
    }
  }

  Operand operand_;
  bool keeps_numbers_;
  std::array<Number, 256> values_;
  std::array<Number, 256> scale_values_;
  std::array<std::int64_t, 256> code_counts_;
  const mxconform_tensor* tensor_ = nullptr;
  const mxconform_tensor* scale_tensor_ = nullptr;
  std::optional<Number> tensor_scale_;
  size_t length_ = 0;
  size_t blocks_ = 0;
  // One item for each block of the rows that are loaded.
  std::vector<Number> scales_;
  std::vector<std::array<u8, 64>> codes_;
  std::vector<Number> numbers_;
};

class Multiplier {
 public:
  explicit Multiplier(const Implementation& self)
      : self_(self), a_(self, self.a, block_length()), b_(self, self.b, block_length()) {}

  void operator()(const Call& call) {
    size_t next = 0;
    a_.bind(call, next);
    b_.bind(call, next);
    std::optional<Items> addends;
    if (self_.addend) addends.emplace(call.inputs[next++]);
    if (self_.has_tensor_scale) {
      a_.set_tensor_scale(decode(Items(call.inputs[next]).get(0), kF32));
      b_.set_tensor_scale(decode(Items(call.inputs[next + 1]).get(0), kF32));
    }
    const Items results(call.outputs[0]);
    const bool is_dot = self_.kind == Kind::kDot;
    if (!is_dot) b_.load(0, results.columns());
    for (size_t first = 0; first < results.rows(); first += kRowsAtOnce) {
      const size_t rows = std::min(kRowsAtOnce, results.rows() - first);
      a_.load(first, rows);
      if (is_dot) b_.load(first, rows);
      for (size_t column = 0; column < results.columns(); ++column) {
        for (size_t row = 0; row < rows; ++row) {
          const Number c =
              addends ? decode(addends->get(first + row, column), *self_.addend) : Number{};
          const Number total = sum(row, is_dot ? row : column, c);
          results.set(first + row, column, self_.round(total, self_.values));
        }
      }
    }
  }

 private:
  static constexpr size_t kRowsAtOnce = 16;

  size_t block_length() const { return std::min(self_.a.block_length, self_.b.block_length); }

  Number sum(size_t a_row, size_t b_row, const Number& addend) {
    const auto a_scales = a_.scales(a_row);
    const auto b_scales = b_.scales(b_row);
    if (self_.sum)
      return self_.sum({a_.numbers(a_row), b_.numbers(b_row), a_scales, b_scales, addend});
    exact_.add(addend);
    for (size_t block = 0; block < a_.blocks(); ++block) {
      add_block(a_row * a_.blocks() + block, b_row * b_.blocks() + block,
                a_scales[block] * b_scales[block]);
    }
    return exact_.take();
  }

  void add_block(size_t a_index, size_t b_index, const Number& scale) {
    i128 total = 0;
    std::int64_t seen = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < 32; ++i) {
      const std::int64_t a = a_.count(a_index, i);
      const std::int64_t b = b_.count(b_index, i);
      seen |= a | b;
      total += i128{a} * b;
    }
    if ((seen & kUncountable) == 0)
      return exact_.add(Number::of(total, a_.unit() + b_.unit()) * scale);
    for (size_t i = 0; i < a_.block_length(); ++i) {
      exact_.add(a_.element(a_index, i) * b_.element(b_index, i) * scale);
    }
  }

  Implementation self_;
  Rows a_;
  Rows b_;
  ExactSum exact_;
};

}  // namespace

Kernel product_kernel(const Implementation& implementation) { return Multiplier(implementation); }

}  // namespace reference
