// dot and gemm: the exact sum, rounded once.
#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "implementation.hpp"
#include "tensors.hpp"

namespace reference {
namespace {

// One operand of a call, with some of its rows decoded.
class Rows {
 public:
  // A block's elements as whole numbers of 2^unit().
  struct Counts {
    std::array<std::int64_t, 32> of;
    bool usable;  // false with Inf or NaN, and for 16-bit operands
  };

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
    counts_.resize(rows * blocks_);
    const Codes packed(*tensor_, operand_);
    const Items items(*tensor_, operand_.transposed);
    std::optional<Scales> scales;
    if (scale_tensor_ != nullptr) scales.emplace(*scale_tensor_, operand_, packed.rows(), length_);
    for_each_block(operand_, rows, length_, [&](size_t row, size_t block, size_t count) {
      const size_t index = row * blocks_ + block;
      if (scales) scales_[index] = scale_values_[(*scales)(first + row, block)];
      if (tensor_scale_) scales_[index] = scales_[index] * *tensor_scale_;
      if (operand_.element.bits == 16) {
        items.read(first + row, block * operand_.block_length, count, codes_[index].data());
        counts_[index].usable = false;
      } else {
        load_codes(packed, first + row, block, count, index);
      }
    });
    if (keeps_numbers_) decode_numbers();
  }

  size_t blocks() const { return blocks_; }
  size_t block_length() const { return operand_.block_length; }
  // One place finer than the format needs, for a hook that decodes to other values.
  int unit() const { return operand_.element.emin() - operand_.element.mantissa_bits - 1; }
  const Counts& counts(size_t index) const { return counts_[index]; }
  Number element(size_t index, size_t i) const {
    const u16 code = codes_[index][i];
    return operand_.element.bits == 16 ? decode(code, operand_.element) : values_[code];
  }
  std::span<const Number> scales(size_t row) const { return {&scales_[row * blocks_], blocks_}; }
  std::span<const Number> numbers(size_t row) const {
    return {&numbers_[row * blocks_ * block_length()], blocks_ * block_length()};
  }

 private:
  static constexpr std::int64_t kUncountable = std::int64_t{1} << 62;

  void load_codes(const Codes& packed, size_t row, size_t block, size_t count, size_t index) {
    std::array<u8, 32> codes{};
    packed.read(row, block, count, codes.data());
    std::fill(codes.begin() + count, codes.end(), 0);
    std::copy(codes.begin(), codes.end(), codes_[index].begin());
    Counts& counts = counts_[index];
    std::int64_t sum = 0;
    for (size_t i = 0; i < codes.size(); ++i) {
      counts.of[i] = code_counts_[codes[i]];
      sum |= counts.of[i] + kUncountable / 2;
    }
    counts.usable = sum < kUncountable;
  }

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
  std::vector<std::array<u16, 32>> codes_;
  std::vector<Counts> counts_;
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
    const Rows::Counts& a = a_.counts(a_index);
    const Rows::Counts& b = b_.counts(b_index);
    if (a.usable && b.usable) {
      i128 count = 0;
      for (size_t i = 0; i < a.of.size(); ++i) count += i128{a.of[i]} * b.of[i];
      return exact_.add(Number::of(count, a_.unit() + b_.unit()) * scale);
    }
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
