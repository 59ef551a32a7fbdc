// quantize and affine.
#include <algorithm>
#include <array>
#include <bit>
#include <cfenv>
#include <cstring>
#include <memory>
#include <vector>

#include "implementation.hpp"
#include "tensors.hpp"

namespace reference {
namespace {

// Added to amax, this carries into the exponent just where the rule steps up.
u32 carry_of(Rule rule, const Format& element) {
  const int dropped_bits = 23 - element.mantissa_bits;
  const u32 half_step = 1U << (dropped_bits - 1);
  const u32 past_largest = kMantissa - (element.largest_code << dropped_bits & kMantissa);
  switch (rule) {
    case Rule::kCeil:
      return kMantissa;
    case Rule::kEven:
      return half_step;
    case Rule::kRceil:
      return past_largest;
    case Rule::kVersion11:  // the tie above an odd largest element rounds up
      return past_largest - half_step + (element.largest_code & 1);
    default:
      return 0;
  }
}

u8 scale_with(u32 carry, int emax, u32 amax) {
  if (amax == 0) return 0;
  const int shift = amax < kBinade ? std::countl_zero(amax) - 8 : 0;
  const int binade = static_cast<int>(((amax << shift) + carry) >> 23) - shift;
  return std::clamp<int>(binade - emax, 0, kE8m0.largest_code);
}

constexpr size_t kMostBlocks = 32;

// Of at most kMostBlocks blocks.
void choose_scales(const Operation& operation, const Number& tensor_scale,
                   std::span<const u32> amax, u32* scales) {
  const Format& element = operation.a.element;
  const Format& format = operation.a.scale;
  const Number unit = decode(element.largest_code, element) * tensor_scale;
  if (format.is_e8m0()) {
    const u32 carry = carry_of(operation.rule, element);
    const int emax = element.emax();
    for (size_t i = 0; i < amax.size(); ++i) scales[i] = scale_with(carry, emax, amax[i]);
  } else if (format.bits <= 8) {
    std::array<u8, kMostBlocks> codes;
    std::ranges::copy(amax, scales);
    divide(scales, amax.size(), {&unit, 1});
    encode_batch({format}, {scales, nullptr, codes.data(), amax.size()});
    std::copy_n(codes.begin(), amax.size(), scales);
  } else if (operation.rule != Rule::kNearest && operation.rule != Rule::kAny) {
    // An E8M0 code is the exponent field of a float, where 0 is no power of two.
    const u32 carry = carry_of(operation.rule, element);
    for (size_t i = 0; i < amax.size(); ++i)
      scales[i] = std::max<u32>(scale_with(carry, element.emax(), amax[i]), 1)
                  << format.mantissa_bits;
  } else {
    for (size_t i = 0; i < amax.size(); ++i) {
      scales[i] =
          std::clamp<u64>(round_to(decode(amax[i], kF32) / unit, format), 1, format.largest_code);
    }
  }
  const u32 special = format.nan_code != 0 ? format.nan_code : format.largest_code;
  for (size_t i = 0; i < amax.size(); ++i) {
    if (amax[i] >= kInfinity) scales[i] = special;
  }
}

// Room for a chunk's elements, kept from one call to the next.
using Chunk = std::vector<u32>;

// Starts each array of a chunk on a cache line, which halves the time of a call.
constexpr size_t kLineWords = 16;

// One call. Blocks are gathered into a chunk, so that each loop runs over many of them.
class Quantization {
 public:
  Quantization(const Implementation& self, const Call& call, Chunk& chunk)
      : self_(self),
        call_(call),
        source_(call.inputs[0], self.a.transposed),
        scale_tensor_(call.outputs[0], self.a, source_.rows(), call.length),
        code_tensor_(call.outputs[1], self.a, call.length),
        width_(self.a.block_width(call.length)),
        size_(width_ * std::clamp<size_t>(source_.rows(), 1, self.a.block_rows)),
        capacity_(std::clamp<size_t>(32 * kMostBlocks / size_, 1, kMostBlocks)) {
    if (self.has_tensor_scale) tensor_scale_ = decode(Items(call.inputs[1]).get(0), kF32);
    const size_t words = round_up(capacity_ * size_, kLineWords);
    chunk.resize(3 * words + kLineWords);
    void* start = chunk.data();
    size_t bytes = chunk.size() * sizeof(u32);
    values_ = static_cast<u32*>(
        std::align(kLineWords * sizeof(u32), 3 * words * sizeof(u32), start, bytes));
    items_ = reinterpret_cast<u8*>(values_ + words);
    codes_ = reinterpret_cast<u8*>(values_ + 2 * words);
  }

  void run() {
    if (self_.fills_padding) scale_tensor_.clear_padding();
    const size_t item_bytes = self_.values.bits / 8;
    const size_t block_rows = self_.a.block_rows;
    const auto gather = [&](size_t row, size_t block, size_t count) {
      const size_t rows = std::min(block_rows, source_.rows() - row);
      u8* items = items_ + blocks_ * size_ * item_bytes;
      if (rows * count < size_) std::fill_n(items, size_ * item_bytes, 0);
      for (size_t i = 0; i < rows; ++i)
        source_.read(row + i, block * width_, count, items + i * width_ * item_bytes);
      places_[blocks_++] = {row, block, rows, count};
      if (blocks_ == capacity_) finish_chunk();
    };
    for_each_block(self_.a, source_.rows(), call_.length, gather, block_rows);
    finish_chunk();
  }

 private:
  struct Place {
    size_t row;
    size_t block;
    size_t rows;
    size_t count;
  };

  void finish_chunk() {
    const size_t count = blocks_ * size_;
    to_f32(self_.values, items_, values_, count);
    find_amax(values_, size_, {amax_.data(), blocks_});
    choose_scales(self_, tensor_scale_, {amax_.data(), blocks_}, scales_.data());
    amend(self_.amend_scale);
    divide_by_scales();
    self_.encode(self_.encoder, {values_, nullptr, codes_, count});
    // That hook wants the values as they were before the division.
    if (self_.amend_codes) to_f32(self_.values, items_, values_, count);
    amend(self_.amend_codes);
    for (size_t i = 0; i < blocks_; ++i) store(i);
    blocks_ = 0;
  }

  void divide_by_scales() {
    if (self_.a.scale.is_e8m0()) return divide_by_e8m0(values_, size_, {scales_.data(), blocks_});
    constexpr Number kLeavesZeros{1, 1000};
    std::array<Number, kMostBlocks> divisors;
    for (size_t i = 0; i < blocks_; ++i) {
      divisors[i] = decode(scales_[i], self_.a.scale) * tensor_scale_;
      if (divisors[i].is_zero()) divisors[i] = kLeavesZeros;
    }
    divide(values_, size_, {divisors.data(), blocks_});
  }

  void amend(const std::function<void(const Block&)>& hook) {
    if (!hook) return;
    for (size_t i = 0; i < blocks_; ++i) {
      hook({{&values_[i * size_], size_},
            amax_[i],
            scales_[i],
            {&codes_[i * size_], size_},
            width_,
            places_[i].rows,
            places_[i].count,
            tensor_scale_});
    }
  }

  void store(size_t i) {
    const auto [row, block, rows, count] = places_[i];
    scale_tensor_.set(row, block, scales_[i]);
    const u8* codes = &codes_[i * size_];
    for (size_t r = 0; r < rows; ++r) code_tensor_.write(row + r, block, count, codes + r * width_);
    if (self_.returns_amax) store_extra(2, i, amax_[i]);
    if (self_.returns_reciprocal) {
      store_extra(2 + self_.returns_amax, i,
                  self_.round(Number{1} / decode(scales_[i], self_.a.scale), kF32));
    }
  }

  void store_extra(size_t output, size_t i, u32 bits) const {
    Items(call_.outputs[output], self_.a.transposed)
        .set(places_[i].row / self_.a.block_rows, places_[i].block, bits);
  }

  const Implementation& self_;
  const Call& call_;
  Items source_;
  Scales scale_tensor_;
  Codes code_tensor_;
  size_t width_;     // of a block in the chunk
  size_t size_;      // its elements
  size_t capacity_;  // blocks in a full chunk
  u8* items_;
  u32* values_;
  u8* codes_;
  Number tensor_scale_{1};
  size_t blocks_ = 0;
  std::array<Place, kMostBlocks> places_;
  std::array<u32, kMostBlocks> amax_;
  std::array<u32, kMostBlocks> scales_;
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
  return scale_with(carry_of(rule, element), element.emax(), amax);
}

u32 scale_for(const Operation& operation, const Block& block, u32 amax) {
  u32 scale = 0;
  choose_scales(operation, block.tensor_scale, {&amax, 1}, &scale);
  return scale;
}

Kernel quantize_kernel(const Implementation& implementation) {
  return [implementation, chunk = Chunk()](const Call& call) mutable {
    Quantization(implementation, call, chunk).run();
  };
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
