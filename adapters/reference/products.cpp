// dot and gemm: the exact sum, rounded once.
#include <algorithm>
#include <array>
#include <numeric>
#include <optional>
#include <vector>

#include "cloned.hpp"
#include "implementation.hpp"
#include "tensors.hpp"

namespace reference {
namespace {

constexpr std::int64_t kUncountable = 1;
// So that a run's sum of products stays below 2^77.
constexpr int kCountBits = 36;

// The longest run, up to 32 elements, in which no scale changes and no promotion falls.
size_t run_length_of(const Operation& operation) {
  return std::gcd(std::gcd(operation.a.block_length, operation.b.block_length),
                  std::gcd(round_up(operation.promote, 8), size_t{32}));
}

// One operand of a call, with some of its rows decoded.
class Rows {
 public:
  Rows(const Implementation& self, const Operand& operand)
      : operand_(operand),
        decode_(self.decode),
        run_length_(run_length_of(self)),
        keeps_numbers_(self.sum != nullptr) {
    for (size_t code = 0; code < 256; ++code) {
      scale_values_[code] = self.decode(code, operand.scale);
      const Number& value = values_[code] = self.decode(code, operand.element);
      const bool countable = value.is_finite() && value.floor_log2() - unit() < kCountBits;
      code_counts_[code] = countable && !is_wide() ? value.count_of(unit()) : kUncountable;
    }
  }

  // Takes this operand's tensors from the call, starting at input `next`.
  void bind(const Call& call, size_t& next) {
    scale_tensor_ = operand_.has_scales() ? &call.inputs[next++] : nullptr;
    tensor_ = &call.inputs[next++];
    length_ = call.length;
    // A model may add 16 products at a time.
    runs_ = round_up(length_, std::max<size_t>(run_length_, 16)) / run_length_;
    stride_ = round_up(round_up(length_, operand_.block_width(length_)), 16) << is_wide();
  }
  void set_tensor_scale(const Number& scale) { tensor_scale_ = scale; }

  void load(size_t first, size_t rows) {
    scales_.assign(rows * runs_, Number{1});
    codes_.assign(rows * stride_, 0);
    Codes packed(*tensor_, operand_, length_);
    std::optional<Scales> scales;
    if (scale_tensor_ != nullptr) scales.emplace(*scale_tensor_, operand_, packed.rows(), length_);
    const size_t width = operand_.block_width(length_);
    const size_t runs_in_block = width / run_length_;
    for_each_block(operand_, rows, length_, [&](size_t row, size_t block, size_t count) {
      Number scale = scales ? scale_of(scales->get(first + row, block)) : Number{1};
      if (tensor_scale_) scale = scale * *tensor_scale_;
      const size_t run = block * runs_in_block;
      std::fill_n(&scales_[row * runs_ + run], std::min(runs_in_block, runs_ - run), scale);
      u8* codes = &codes_[row * stride_ + (block * width << is_wide())];
      packed.read(first + row, block, count, codes);
      if (count < width && !is_wide()) std::fill(codes + count, codes + width, 0);
    });
    if (keeps_numbers_) decode_numbers(rows);
  }

  size_t length() const { return length_; }
  size_t run_length() const { return run_length_; }
  // Counts are even, even under a hook that decodes to one more place than the format has.
  int unit() const { return operand_.element.emin() - operand_.element.mantissa_bits - 2; }
  const u8* codes(size_t row) const { return codes_.data() + row * stride_; }
  // An element as a whole number of 2^unit(), or kUncountable: for Inf, NaN, very large values and
  // 16-bit operands.
  std::int64_t count(u8 code) const { return code_counts_[code]; }
  Number element(size_t row, size_t k) const {
    const u8* bytes = codes(row);
    if (!is_wide()) return values_[bytes[k]];
    return decode(bytes[2 * k] | bytes[2 * k + 1] << 8, operand_.element);
  }
  std::span<const Number> scales(size_t row) const { return {&scales_[row * runs_], runs_}; }
  std::span<const Number> numbers(size_t row) const {
    return {&numbers_[row * runs_ * run_length_], runs_ * run_length_};
  }

 private:
  bool is_wide() const { return operand_.element.bits > 8; }
  Number scale_of(u32 bits) const {
    return operand_.scale.bits <= 8 ? scale_values_[bits] : decode_(bits, operand_.scale);
  }

  void decode_numbers(size_t rows) {
    numbers_.clear();
    for (size_t row = 0; row < rows; ++row) {
      for (size_t k = 0; k < runs_ * run_length_; ++k) numbers_.push_back(element(row, k));
    }
  }

  Operand operand_;
  decltype(Implementation::decode) decode_;
  size_t run_length_;
  bool keeps_numbers_;
  std::array<Number, 256> values_;
  std::array<Number, 256> scale_values_;
  std::array<std::int64_t, 256> code_counts_;
  const mxconform_tensor* tensor_ = nullptr;
  const mxconform_tensor* scale_tensor_ = nullptr;
  std::optional<Number> tensor_scale_;
  size_t length_ = 0;
  size_t runs_ = 0;    // in a row
  size_t stride_ = 0;  // bytes from one row of codes to the next
  // Of the rows that are loaded.
  std::vector<Number> scales_;  // one for each run
  std::vector<u8> codes_;
  std::vector<Number> numbers_;
};

class Multiplier {
 public:
  explicit Multiplier(const Implementation& self)
      : self_(self), a_(self, self.a), b_(self, self.b) {}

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

  Number sum(size_t a_row, size_t b_row, const Number& addend) {
    const auto a_scales = a_.scales(a_row);
    const auto b_scales = b_.scales(b_row);
    if (self_.sum)
      return self_.sum({a_.numbers(a_row), b_.numbers(b_row), a_scales, b_scales, addend});
    exact_.add(addend);
    const size_t length = a_.run_length();
    for (size_t run = 0, first = 0; first < a_.length(); ++run, first += length) {
      const Number scale = a_scales[run] * b_scales[run];
      if (length == 32) {
        add_run<32>(a_row, b_row, first, scale);
      } else if (length == 16) {
        add_run<16>(a_row, b_row, first, scale);
      } else {
        add_run<8>(a_row, b_row, first, scale);
      }
    }
    return exact_.take();
  }

  template <size_t kLength>
  void add_run(size_t a_row, size_t b_row, size_t first, const Number& scale) {
    const u8* a_codes = a_.codes(a_row) + first;
    const u8* b_codes = b_.codes(b_row) + first;
    i128 total = 0;
    std::int64_t seen = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < kLength; ++i) {
      const std::int64_t a = a_.count(a_codes[i]);
      const std::int64_t b = b_.count(b_codes[i]);
      seen |= a | b;
      total += i128{a} * b;
    }
    if ((seen & kUncountable) == 0 && scale.kind != Number::kInfinite)
      return add_scaled(total, scale);
    for (size_t k = first; k < std::min(first + kLength, a_.length()); ++k) {
      exact_.add(a_.element(a_row, k) * b_.element(b_row, k) * scale);
    }
  }

  REFERENCE_INLINED void add_scaled(i128 total, const Number& scale) {
    const int unit = a_.unit() + b_.unit();
    if (scale.significand >> 48 == 0) return exact_.add(Number::of(total, unit) * scale);
    // In two parts, since the whole product would outgrow a significand.
    constexpr int kLowBits = 40;
    exact_.add(Number::of(total >> kLowBits, unit + kLowBits) * scale);
    exact_.add(Number::of(total & ((i128{1} << kLowBits) - 1), unit) * scale);
  }

  Implementation self_;
  Rows a_;
  Rows b_;
  ExactSum exact_;
};

}  // namespace

Kernel product_kernel(const Implementation& implementation) { return Multiplier(implementation); }

}  // namespace reference
