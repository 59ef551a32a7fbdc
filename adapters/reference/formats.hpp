// The number formats, as rows of data. Written apart from spec/, so that each checks the other.
#pragma once

#include <bit>
#include <cstdint>
#include <string_view>

namespace reference {

using std::size_t;
using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;

enum class Sign { kTopBit, kNoMinusZero, kTwosComplement, kNone };

struct Format {
  std::string_view name;
  int bits = 0;
  int mantissa_bits = 0;
  int bias = 0;
  u64 largest_code = 0;
  u64 nan_code = 0;  // 0 if it has no NaN
  bool has_infinity = false;
  Sign sign = Sign::kTopBit;

  constexpr u64 sign_bit() const { return sign == Sign::kNone ? 0 : u64{1} << (bits - 1); }
  constexpr u64 magnitude_mask() const { return ~u64{0} >> (64 - bits) & ~sign_bit(); }
  // The one format without a zero or subnormals.
  constexpr bool is_e8m0() const { return mantissa_bits == 0; }
  constexpr int emin() const { return 1 - bias; }
  constexpr int emax() const { return static_cast<int>(largest_code >> mantissa_bits) - bias; }
  bool operator==(const Format&) const = default;
};

inline constexpr Format kF64{"f64", 64, 52, 1023, 0x7FEFFFFFFFFFFFFF, 0x7FF8000000000000, true};
inline constexpr Format kF32{"f32", 32, 23, 127, 0x7F7FFFFF, 0x7FC00000, true};
inline constexpr Format kF16{"f16", 16, 10, 15, 0x7BFF, 0x7E00, true};
inline constexpr Format kBf16{"bf16", 16, 7, 127, 0x7F7F, 0x7FC0, true};
inline constexpr Format kE4m3{"e4m3", 8, 3, 7, 0x7E, 0x7F};
inline constexpr Format kE5m2{"e5m2", 8, 2, 15, 0x7B, 0x7E, true};
inline constexpr Format kE3m4{"e3m4", 8, 4, 3, 0x6F, 0x78, true};
inline constexpr Format kE2m3{"e2m3", 6, 3, 1, 0x1F};
inline constexpr Format kE3m2{"e3m2", 6, 2, 3, 0x1F};
inline constexpr Format kE2m1{"e2m1", 4, 1, 1, 0x7};
// An integer's magnitudes are those of a float with one exponent bit.
inline constexpr Format kInt8{"int8", 8, 6, 1, 0x7F, 0, false, Sign::kTwosComplement};
inline constexpr Format kInt4{"int4", 4, 2, 1, 0x7, 0, false, Sign::kTwosComplement};
inline constexpr Format kUe4m3{"ue4m3", 7, 3, 7, 0x7E, 0x7F, false, Sign::kNone};
inline constexpr Format kUe5m3{"ue5m3", 8, 3, 15, 0xFE, 0xFF, false, Sign::kNone};
inline constexpr Format kE8m0{"e8m0", 8, 0, 127, 0xFE, 0xFF, false, Sign::kNone};
inline constexpr Format kE4m3Fnuz{"e4m3fnuz", 8, 3, 8, 0x7F, 0x80, false, Sign::kNoMinusZero};
inline constexpr Format kE5m2Fnuz{"e5m2fnuz", 8, 2, 16, 0x7F, 0x80, false, Sign::kNoMinusZero};

// What an operation can name, besides the user's own. A new format needs only a row here.
inline constexpr Format kFormats[] = {kF64,   kF32,   kF16,  kBf16,     kE4m3,    kE5m2,
                                      kE3m4,  kE2m3,  kE3m2, kE2m1,     kInt8,    kInt4,
                                      kUe4m3, kUe5m3, kE8m0, kE4m3Fnuz, kE5m2Fnuz};

// Float32 values travel as their bits, out of reach of the host's floating-point state.
inline constexpr u32 kSignBit = 0x80000000;
inline constexpr u32 kInfinity = 0x7F800000;
inline constexpr u32 kQuietNan = 0x7FC00000;
inline constexpr u32 kMantissa = 0x007FFFFF;
inline constexpr u32 kBinade = 0x00800000;  // one step of the exponent; the smallest normal value

constexpr u32 magnitude_of(u32 value) { return value & ~kSignBit; }
constexpr bool is_nan(u32 value) { return magnitude_of(value) > kInfinity; }
constexpr u32 bits_of(float value) { return std::bit_cast<u32>(value); }
constexpr float float_of(u32 bits) { return std::bit_cast<float>(bits); }

}  // namespace reference
