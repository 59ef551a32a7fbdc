#include "loops.hpp"

#include <bit>
#include <cstring>

#include "cloned.hpp"

namespace reference {
namespace {

// By value, unlike the standard ones, which keep some of these loops from vectorising.
template <class T>
REFERENCE_INLINED T least(T a, T b) {
  return a < b ? a : b;
}
template <class T>
REFERENCE_INLINED T most(T a, T b) {
  return a > b ? a : b;
}

// What the loops need of an Encoder.
struct Grid {
  u32 dropped_bits;     // by a normal element
  u32 smallest_normal;  // as float32 bits
  u32 ceiling;          // the float32 to which magnitudes are clamped
  u32 last_code;        // the code of the ceiling: the largest, or the NaN or Inf after it
  u32 nan_code;
  u32 sign_bit;
  // Fractions of a step that are added before truncating.
  u32 positive_addend = 0;
  u32 negative_addend = 0;
  u32 random_mask = 0;
  u32 tie_mask = 0;
};

Grid grid_of(const Encoder& encoder) {
  const Format& format = encoder.element;
  Grid grid{};
  grid.dropped_bits = 23 - format.mantissa_bits;
  grid.smallest_normal = (127 + format.emin()) * kBinade;
  const bool goes_further = !encoder.saturate || format.sign == Sign::kTwosComplement;
  grid.last_code = format.largest_code + goes_further;
  grid.ceiling = (grid.last_code << grid.dropped_bits) + grid.smallest_normal - kBinade;
  grid.nan_code = format.nan_code;
  grid.sign_bit = format.sign_bit();
  switch (encoder.rounding) {
    case Rounding::kTiesToEven:
      grid.positive_addend = grid.negative_addend = 0x7FFFFFFF;
      grid.tie_mask = 1;
      break;
    case Rounding::kTiesAway:
      grid.positive_addend = grid.negative_addend = 0x80000000;
      break;
    case Rounding::kUpward:
      grid.positive_addend = ~0U;
      break;
    case Rounding::kDownward:
      grid.negative_addend = ~0U;
      break;
    case Rounding::kStochastic:
      grid.random_mask = ~0U << (32 - encoder.random_bits);
      break;
    default:
      break;
  }
  // An unsigned format takes the magnitude before it rounds, as CUDA's UE5M3 does.
  if (format.sign == Sign::kNone) grid.negative_addend = grid.positive_addend;
  return grid;
}

REFERENCE_INLINED u32 round_off(const Grid& grid, u32 value, u32 random, u32 bits, u32 shift) {
  const u32 addend = (value & kSignBit) != 0 ? grid.negative_addend : grid.positive_addend;
  const u32 fraction = (addend | (random & grid.random_mask)) >> (32 - shift);
  return (bits + fraction + (bits >> shift & grid.tie_mask)) >> shift;
}

REFERENCE_INLINED u32 round_by_shifting(const Grid& grid, u32 value, u32 random) {
  const u32 magnitude = least(magnitude_of(value), grid.ceiling);
  const u32 binade = least(most(magnitude & kInfinity, kBinade), grid.smallest_normal);
  const u32 bits = magnitude - binade + kBinade;
  const u32 shift = grid.dropped_bits + ((grid.smallest_normal - binade) >> 23);
  const u32 excess = least(most(shift, 31U) - 31, 31U);
  const u32 shortened = bits >> excess;
  const u32 sticky = least(bits - (shortened << excess), 1U);
  return round_off(grid, value, random, shortened | sticky, least(shift, 31U));
}

// Ties-to-even in half the instructions: adding a float whose last place is one step of the element
// leaves the code in the low byte. Flushing cannot matter, since a subnormal gives zero anyway.
REFERENCE_INLINED u32 round_by_adding(const Grid& grid, u32 value) {
  const u32 magnitude = least(magnitude_of(value), grid.ceiling);
  const u32 binade = most(magnitude & kInfinity, grid.smallest_normal);
  const u32 offset =
      grid.dropped_bits * kBinade + (-(grid.smallest_normal >> grid.dropped_bits) & 0xFF);
  const u32 addend = binade + (binade >> grid.dropped_bits) + offset;
  return bits_of(float_of(magnitude) + float_of(addend));
}

bool host_rounds_to_nearest() {
  volatile float one = 1;
  return one + 0x1.8p-24F > 1 && one + 0x1p-25F == 1;
}

template <Sign kSign>
REFERENCE_INLINED u32 with_sign(const Grid& grid, u32 value, u32 code) {
  const u32 minus = static_cast<int>(value) >> 31;
  if constexpr (kSign == Sign::kNoMinusZero) {
    code |= minus & grid.sign_bit & (code + grid.sign_bit - 1);
  } else if constexpr (kSign == Sign::kTwosComplement) {
    code = minus != 0 ? -code & (2 * grid.sign_bit - 1) : least(code & 0xFF, grid.sign_bit - 1);
  }
  code = static_cast<int>(magnitude_of(value)) > static_cast<int>(kInfinity) ? grid.nan_code : code;
  return kSign == Sign::kTopBit ? code | (minus & grid.sign_bit) : code;
}

template <Sign kSign>
REFERENCE_INLINED void encode_elements(const Grid grid, const u32* __restrict values,
                                       const u32* __restrict random, u8* __restrict codes,
                                       size_t count) {
  if (grid.tie_mask != 0 && host_rounds_to_nearest()) {
    for (size_t i = 0; i < count; ++i) {
      codes[i] = with_sign<kSign>(grid, values[i], round_by_adding(grid, values[i]));
    }
    return;
  }
  for (size_t i = 0; i < count; ++i) {
    codes[i] = with_sign<kSign>(grid, values[i], round_by_shifting(grid, values[i], random[i]));
  }
}

// A magnitude in the form of E8M0, which has no subnormals: an exponent code and 23 more bits.
REFERENCE_INLINED u32 as_e8m0(u32 magnitude) {
  if (magnitude >= kBinade) return magnitude;
  return magnitude > kBinade / 2 ? 2 * magnitude - kBinade : 0;
}

// The sign is ignored, and whatever lies below the smallest scale gives that scale.
REFERENCE_INLINED void encode_e8m0(const Grid grid, const u32* __restrict values,
                                   const u32* __restrict random, u8* __restrict codes,
                                   size_t count) {
  for (size_t i = 0; i < count; ++i) {
    const u32 magnitude = magnitude_of(values[i]);
    const u32 code = round_off(grid, magnitude, random[i], as_e8m0(magnitude), 23);
    codes[i] = magnitude > kInfinity ? grid.nan_code : least(code, grid.last_code);
  }
}

REFERENCE_CLONED void encode_on(const Grid& grid, const Format& format, const Batch& batch) {
  // Where no word is used, any will do, and one loop serves every rounding.
  const u32* random = grid.random_mask != 0 ? batch.random : batch.values;
  const auto [values, unused, codes, count] = batch;
  if (format.is_e8m0()) return encode_e8m0(grid, values, random, codes, count);
  switch (format.sign) {
    case Sign::kTopBit:
    case Sign::kNone:  // its sign bit is 0
      return encode_elements<Sign::kTopBit>(grid, values, random, codes, count);
    case Sign::kNoMinusZero:
      return encode_elements<Sign::kNoMinusZero>(grid, values, random, codes, count);
    case Sign::kTwosComplement:
      return encode_elements<Sign::kTwosComplement>(grid, values, random, codes, count);
  }
}

// Converting a small integer is exact in every rounding mode, and finds its leading bit.
REFERENCE_INLINED u32 normalised(u32 integer) {
  return bits_of(static_cast<float>(static_cast<int>(integer)));
}

REFERENCE_CLONED void widen_f16(const u16* __restrict items, u32* __restrict values, size_t count) {
  for (size_t i = 0; i < count; ++i) {
    const u32 item = items[i];
    const u32 magnitude = item & 0x7FFF;
    const u32 normal = (magnitude << 13) + (magnitude >= 0x7C00 ? 224 : 112) * kBinade;
    const u32 subnormal = most(normalised(magnitude), 24 * kBinade) - 24 * kBinade;
    values[i] = (item << 16 & kSignBit) | (magnitude < 0x400 ? subnormal : normal);
  }
}

REFERENCE_CLONED void widen_bf16(const u16* __restrict items, u32* __restrict values,
                                 size_t count) {
  for (size_t i = 0; i < count; ++i) values[i] = u32{items[i]} << 16;
}

// Gives `value` a new magnitude, unless it is zero, Inf or NaN.
REFERENCE_INLINED u32 with_magnitude(u32 value, int exponent_code, u32 mantissa) {
  const u32 result = (value & kSignBit) | least(most(exponent_code, 1), 254) << 23 | mantissa;
  return magnitude_of(value) - 1 < kInfinity - 1 ? result : value;
}

REFERENCE_INLINED void multiply_by_power(u32* values, size_t count, int power) {
  for (size_t i = 0; i < count; ++i) {
    const u32 magnitude = magnitude_of(values[i]);
    const int wide = magnitude < kBinade ? normalised(magnitude) - 149 * kBinade : magnitude;
    values[i] = with_magnitude(values[i], (wide >> 23) + power, wide & kMantissa);
  }
}

// A quotient of these short integers is either on a rounding boundary of the element or many
// places of a double away from it, so the direction in which the host rounds it cannot matter.
REFERENCE_INLINED void divide_by_finite(u32* values, size_t count, const Number& number) {
  const auto divisor = static_cast<double>(static_cast<std::int64_t>(number.significand));
  const int offset = 1023 + 23 + number.exponent;
  const u32 sign = number.negative ? kSignBit : 0;
  for (size_t i = 0; i < count; ++i) {
    const u32 magnitude = magnitude_of(values[i]);
    const u32 field = most(magnitude >> 23, 1U);
    const int significand = magnitude - (field - 1) * kBinade;
    const auto quotient = std::bit_cast<u64>(significand / divisor);
    const auto high = static_cast<u32>(quotient >> 32);
    const auto low = static_cast<u32>(quotient);
    const u32 mantissa = (high << 3 & kMantissa) | low >> 29 | least(low << 3, 1U);
    values[i] = with_magnitude(values[i] ^ sign, (high >> 20) + field - offset, mantissa);
  }
}

REFERENCE_INLINED u32 amax_of(const u32* values, size_t count) {
  u32 amax = 0;
#pragma GCC unroll 1  // unrolled first, the loop would not be vectorised
  for (size_t i = 0; i < count; ++i) amax = most(amax, magnitude_of(values[i]));
  return amax;
}

}  // namespace

void encode_batch(const Encoder& encoder, const Batch& batch) {
  encode_on(grid_of(encoder), encoder.element, batch);
}

u8 encode(const Encoder& encoder, u32 value) {
  u8 code = 0;
  encode_batch(encoder, {&value, nullptr, &code, 1});
  return code;
}

void to_f32(const Format& source, const void* items, u32* values, size_t count) {
  if (source.bits == 32) {
    std::memcpy(values, items, count * sizeof(u32));
  } else if (source.bits == 16) {
    (source == kF16 ? widen_f16 : widen_bf16)(static_cast<const u16*>(items), values, count);
  } else {
    for (size_t i = 0; i < count; ++i) {
      const Number number = decode(static_cast<const u64*>(items)[i], source);
      const bool huge = number.is_finite() && number.floor_log2() > kF32.emax();
      values[i] = round_to(number, kF32, huge ? Rounding::kTiesToEven : Rounding::kToOdd);
    }
  }
}

REFERENCE_CLONED void find_amax(const u32* values, size_t length, std::span<u32> amax) {
  for (u32& result : amax) {
    result = length == 32 ? amax_of(values, 32) : amax_of(values, length);
    values += length;
  }
}

REFERENCE_CLONED void divide_by_e8m0(u32* values, size_t length, std::span<const u32> scales) {
  for (const u32 scale : scales) {
    if (scale == kE8m0.nan_code) {
      for (size_t i = 0; i < length; ++i) values[i] = kQuietNan;
    } else {
      multiply_by_power(values, length, kE8m0.bias - static_cast<int>(scale));
    }
    values += length;
  }
}

REFERENCE_CLONED void divide(u32* values, size_t length, std::span<const Number> divisors) {
  for (const Number& divisor : divisors) {
    if (divisor.is_finite() && divisor.significand != 0) {
      divide_by_finite(values, length, divisor);
    } else {
      for (size_t i = 0; i < length; ++i) {
        values[i] = round_to(decode(values[i], kF32) / divisor, kF32);
      }
    }
    values += length;
  }
}

REFERENCE_CLONED void map_affinely(const float* values, float scale, float offset, int lowest,
                                   u8* codes, size_t count) {
  constexpr float kLastPlaceIsOne = 0x1.8p23F;
  const auto floor = static_cast<float>(lowest);
  for (size_t i = 0; i < count; ++i) {
    const float clamped = least(most(values[i] * scale + offset, floor), floor + 255);
    codes[i] = bits_of(clamped + kLastPlaceIsOne);
  }
}

}  // namespace reference
