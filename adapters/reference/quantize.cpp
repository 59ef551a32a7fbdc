// quantize and affine.
#include <algorithm>
#include <array>
#include <cfenv>
#include <cstring>
#include <vector>

#include "implementation.hpp"
#include "tensors.hpp"

namespace reference {
namespace {

// Added to amax, this carries into the exponent just where the rule steps up.
u32 carry_of(Rule rule, const Format& element) {
  const int dropped_bits = 23 - element.mantissa_bits;
  switch (rule) {
    case Rule::kCeil:
      return kMantissa;
    case Rule::kEven:
      return 1U << (dropped_bits - 1);
    case Rule::kRceil:
      return kMantissa - (element.largest_code << dropped_bits & kMantissa);
    default:
      return 0;
  }
}

// One call. Blocks are gathered into a chunk, so that each loop runs over many of them.
class Quantization {
 public:
  Quantization(const Implementation& self, const Call& call)
      : self_(self),
        call_(call),
        length_(self.a.block_length),
        source_(call.inputs[0], self.a.transposed),
        scale_tensor_(call.outputs[0], self.a, source_.rows(), call.length),
        code_tensor_(call.outputs[1], self.a) {
    if (self.has_tensor_scale) tensor_scale_ = decode(Items(call.inputs[1]).get(0), kF32);
  }

  void run() {
    if (self_.fills_padding) scale_tensor_.clear_padding();
    const size_t item_bytes = self_.values.bits / 8;
    for_each_block(
        self_.a, source_.rows(), call_.length, [&](size_t row, size_t block, size_t count) {
          u8* items = reinterpret_cast<u8*>(items_.data()) + blocks_ * length_ * item_bytes;
          if (count < length_) std::fill_n(items, length_ * item_bytes, 0);
          source_.read(row, block * length_, count, items);
          places_[blocks_++] = {row, block, count};
          if (blocks_ == kBlocks) finish_chunk();
        });
    finish_chunk();
  }

 private:
  static constexpr size_t kBlocks = 32;
  static constexpr size_t kElements = 32 * kBlocks;

  struct Place {
    size_t row;
    size_t block;
    size_t count;
  };

  void finish_chunk() {
    const size_t count = blocks_ * length_;
    to_f32(self_.values, items_.data(), values_.data(), count);
    find_amax(values_.data(), length_, {amax_.data(), blocks_});
    choose_scales();
    amend(self_.amend_scale);
    divide_by_scales();
    self_.encode(self_.encoder, {values_.data(), nullptr, codes_.data(), count});
    // That hook wants the values as they were before the division.
    if (self_.amend_codes) to_f32(self_.values, items_.data(), values_.data(), count);
    amend(self_.amend_codes);
    for (size_t i = 0; i < blocks_; ++i) store(i);
    blocks_ = 0;
  }

  void choose_scales() {
    if (self_.a.is_nvfp4()) {
      std::array<u32, kBlocks> ideal = amax_;
      const Number largest = decode(self_.a.element.largest_code, self_.a.element);
      divide(ideal.data(), blocks_, std::array{largest * tensor_scale_});
      encode_batch({self_.a.scale}, {ideal.data(), nullptr, scales_.data(), blocks_});
    } else {
      const Format element = self_.a.element;
      const Rule rule = self_.rule;
      for (size_t i = 0; i < kBlocks; ++i) scales_[i] = scale_under(rule, element, amax_[i]);
    }
    for (size_t i = 0; i < blocks_; ++i) {
      if (amax_[i] >= kInfinity) scales_[i] = self_.a.scale.nan_code;
    }
  }

  void divide_by_scales() {
    if (!self_.a.is_nvfp4()) {
      return divide_by_e8m0(values_.data(), length_, {scales_.data(), blocks_});
    }
    constexpr Number kLeavesZeros{1, 1000};
    std::array<Number, kBlocks> divisors;
    for (size_t i = 0; i < blocks_; ++i) {
      divisors[i] = decode(scales_[i], self_.a.scale) * tensor_scale_;
      if (divisors[i].is_zero()) divisors[i] = kLeavesZeros;
    }
    divide(values_.data(), length_, {divisors.data(), blocks_});
  }

  void amend(const std::function<void(const Block&)>& hook) {
    if (!hook) return;
    for (size_t i = 0; i < blocks_; ++i) {
      hook({{&values_[i * length_], length_},
            amax_[i],
            scales_[i],
            {&codes_[i * length_], length_}});
    }
  }

  void store(size_t i) {
    const auto [row, block, count] = places_[i];
    scale_tensor_(row, block) = scales_[i];
    code_tensor_.write(row, block, count, &codes_[i * length_]);
    if (self_.returns_amax) Items(call_.outputs[2], self_.a.transposed).set(row, block, amax_[i]);
    if (self_.returns_reciprocal) {
      const u32 reciprocal = self_.round(Number{1} / decode(scales_[i], self_.a.scale), kF32);
      Items(call_.outputs[2 + self_.returns_amax], self_.a.transposed).set(row, block, reciprocal);
    }
  }

  const Implementation& self_;
  const Call& call_;
  size_t length_;
  Items source_;
  Scales scale_tensor_;
  Codes code_tensor_;
  Number tensor_scale_{1};
  size_t blocks_ = 0;
  std::array<Place, kBlocks> places_;
  std::array<u32, kBlocks> amax_{};
  std::array<u8, kBlocks> scales_;
  alignas(64) std::array<u32, kElements> items_;
  alignas(64) std::array<u32, kElements> values_;
  alignas(64) std::array<u8, kElements> codes_;
};

void map_rows(const Implementation& self, const Call& call) {
  const Items source(call.inputs[0]);
  const Items results(call.outputs[0]);
  std::vector<u32> items(call.length);
  std::vector<u32> bits(call.length);
  std::vector<float> values(call.length);
  std::vector<u8> codes(call.length);
  for (size_t row = 0; row < source.rows(); ++row) {
    source.read(row, 0, call.length, items.data());
    to_f32(self.values, items.data(), bits.data(), call.length);
    std::memcpy(values.data(), bits.data(), call.length * sizeof(float));
    const float offset = self.has_offset ? mxconform::input<float>(call, 2)[row] : 0;
    map_affinely(values.data(), mxconform::input<float>(call, 1)[row], offset,
                 self.has_offset ? 0 : -128, codes.data(), call.length);
    results.write(row, 0, call.length, codes.data());
  }
}

}  // namespace

u8 scale_under(Rule rule, const Format& element, u32 amax) {
  const int binade = (as_e8m0(amax) + carry_of(rule, element)) >> 23;
  return std::clamp<int>(binade - element.emax(), 0, kE8m0.largest_code);
}

Kernel quantize_kernel(const Implementation& implementation) {
  return [implementation](const Call& call) { Quantization(implementation, call).run(); };
}

Kernel affine_kernel(const Implementation& implementation) {
  return [implementation](const Call& call) {
    std::fenv_t callers;
    std::fegetenv(&callers);
    std::fesetenv(FE_DFL_ENV);
    map_rows(implementation, call);
    std::fesetenv(&callers);
  };
}

}  // namespace reference
