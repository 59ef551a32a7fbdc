// encode, scaled-encode, decode and limits.
#include <algorithm>
#include <array>
#include <bit>
#include <random>

#include "implementation.hpp"
#include "tensors.hpp"

namespace reference {
namespace {

// Few enough to stay in the first-level cache from one loop to the next.
constexpr size_t kChunk = 2048;

void divide_by_scale(ScaleType type, u32 scale, u32* values, size_t count) {
  if (type == ScaleType::kF32) return divide(values, count, std::array{decode(scale, kF32)});
  const u32 code = type == ScaleType::kE8m0 ? scale : scale >> 23 & 0xFF;
  divide_by_e8m0(values, count, {&code, 1});
}

const u32* own_random_words(size_t count) {
  static std::mt19937 generator{std::random_device()()};
  static std::array<u32, kChunk> words;
  std::generate_n(words.begin(), count, std::ref(generator));
  return words.data();
}

void encode_values(const Implementation& self, const Call& call) {
  const bool scaled = self.kind == Kind::kScaledEncode;
  const Items source(call.inputs[0]);
  u8* codes = mxconform::output<u8>(call, 0).data();
  alignas(64) std::array<u32, kChunk> values;
  for (size_t done = 0; done < call.length; done += kChunk) {
    Batch batch{values.data(), nullptr, codes + done, std::min(kChunk, call.length - done)};
    if (self.values.bits == 32 && !scaled) {
      batch.values = reinterpret_cast<const u32*>(source.at(done, 0));
    } else {
      to_f32(self.values, source.at(done, 0), values.data(), batch.count);
    }
    if (scaled) {
      divide_by_scale(self.scale_type, Items(call.inputs[1]).get(0), values.data(), batch.count);
    }
    if (self.encoder.rounding == Rounding::kStochastic) {
      batch.random = self.seeds_itself ? own_random_words(batch.count)
                                       : mxconform::input<u32>(call, 1 + scaled).row(done);
    }
    self.encode(self.encoder, batch);
  }
}

double as_double(const Number& number) { return std::bit_cast<double>(round_to(number, kF64)); }

void publish_limits(const Format& format, mxconform::Limits& limits) {
  const auto value_of = [&](u64 code) { return as_double(decode(code, format)); };
  const bool is_signed = format.sign != Sign::kNone;
  const int emin = format.emin() - format.is_e8m0();
  limits.bits = format.bits;
  limits.emax = format.emax();
  limits.largest = value_of(format.largest_code);
  limits.largest_code = format.largest_code;
  limits.has_nan = format.nan_code != 0;
  limits.has_infinity = format.has_infinity;
  if (format.nan_code != 0) limits.nan_code = format.nan_code;
  if (format.has_infinity) limits.infinity_code = format.largest_code + 1;
  if (format.sign == Sign::kTwosComplement) {
    limits.lowest = value_of(format.sign_bit());
    return;
  }
  limits.exponent_bits = format.bits - format.mantissa_bits - is_signed;
  limits.mantissa_bits = format.mantissa_bits;
  limits.bias = format.bias;
  limits.emin = emin;
  limits.epsilon = as_double({1, -format.mantissa_bits});
  limits.smallest_normal = as_double({1, emin});
  limits.lowest = is_signed ? -limits.largest : value_of(0);
  if (!format.is_e8m0()) limits.smallest_subnormal = value_of(1);
}

}  // namespace

Kernel encode_kernel(const Implementation& implementation) {
  return std::bind_front(encode_values, implementation);
}

Kernel decode_kernel(const Implementation& implementation) {
  std::array<u64, 256> table{};
  for (size_t code = 0; code < table.size(); ++code) {
    const Number value = implementation.decode(code, implementation.a.element);
    table[code] = implementation.round(value, implementation.values);
  }
  return [table](const Call& call) {
    const auto codes = mxconform::input<u8>(call, 0);
    const Items values(call.outputs[0]);
    for (size_t i = 0; i < call.length; ++i) values.set(i, 0, table[codes[i]]);
  };
}

Kernel limits_kernel(const Implementation& implementation) {
  return [format = implementation.a.element](const Call& call) {
    publish_limits(format, *static_cast<mxconform::Limits*>(call.outputs[0].data));
  };
}

}  // namespace reference
