// Number formats, as data. A code is a format's bit pattern, in the low bits of an integer.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "spec/clause.hpp"

namespace mxconform {

using Bits = std::uint64_t;

enum class Encoding {
  kSignMagnitude,
  kUnsigned,
  kTwosComplement,  // in steps of the smallest subnormal
  kExponentOnly,    // no sign, zero or subnormals
};

enum class Specials {
  kNone,
  kIeee,            // the top exponent holds Inf and NaN
  kAllOnesNan,      // the top magnitude is NaN; no Inf
  kMinusZeroIsNan,  // no Inf
};

struct Format {
  std::string_view name;
  int bits;
  int exponent_bits;
  int mantissa_bits;
  int bias;
  Encoding encoding;
  Specials specials;
  const Clause* encoding_clause = &clause::kOtherEncoding;
  const Clause* conversion_clause = &clause::kOtherConversion;
  std::string_view block_title = name;

  constexpr std::size_t bytes() const { return (bits + 7) / 8; }
  constexpr Bits last_code() const { return ~Bits{0} >> (64 - bits); }
  constexpr Bits sign_bit() const {
    const bool is_signed =
        encoding == Encoding::kSignMagnitude || encoding == Encoding::kTwosComplement;
    return is_signed ? Bits{1} << (bits - 1) : 0;
  }
  constexpr Bits magnitude_mask() const { return last_code() & ~sign_bit(); }
  constexpr Bits mantissa_mask() const { return (Bits{1} << mantissa_bits) - 1; }
  constexpr bool is_negative(Bits code) const { return (code & sign_bit()) != 0; }
  // The code of its size. In two's complement the lowest code is one above the largest.
  constexpr Bits magnitude(Bits code) const {
    if (encoding != Encoding::kTwosComplement || !is_negative(code)) return code & magnitude_mask();
    return last_code() + 1 - code;
  }

  constexpr bool has_nan() const { return specials != Specials::kNone; }
  constexpr bool has_infinity() const { return specials == Specials::kIeee; }
  constexpr bool has_minus_zero() const {
    return encoding == Encoding::kSignMagnitude && specials != Specials::kMinusZeroIsNan;
  }
  constexpr bool is_mx() const { return encoding_clause->level == Level::kMust; }

  constexpr Bits infinity_code() const { return magnitude_mask() & ~mantissa_mask(); }
  constexpr Bits nan_code() const {
    return specials == Specials::kMinusZeroIsNan ? sign_bit() : magnitude_mask();
  }
  constexpr Bits largest_code() const {
    if (has_infinity()) return infinity_code() - 1;
    return magnitude_mask() - (specials == Specials::kAllOnesNan ? 1 : 0);
  }
  constexpr bool is_infinity(Bits code) const {
    return has_infinity() && (code & magnitude_mask()) == infinity_code();
  }
  constexpr bool is_nan(Bits code) const {
    if (specials == Specials::kMinusZeroIsNan) return code == sign_bit();
    return (code & magnitude_mask()) > largest_code() && !is_infinity(code);
  }
  constexpr bool is_finite(Bits code) const { return !is_nan(code) && !is_infinity(code); }

  // The exponents of the lowest and highest normal binades.
  constexpr int emin() const { return (encoding == Encoding::kExponentOnly ? 0 : 1) - bias; }
  constexpr int emax() const { return static_cast<int>(largest_code() >> mantissa_bits) - bias; }
};

// clang-format off
inline constexpr Format kF64 {"f64",  64, 11, 52, 1023, Encoding::kSignMagnitude, Specials::kIeee};
inline constexpr Format kF32 {"f32",  32,  8, 23,  127, Encoding::kSignMagnitude, Specials::kIeee};
inline constexpr Format kF16 {"f16",  16,  5, 10,   15, Encoding::kSignMagnitude, Specials::kIeee};
inline constexpr Format kBf16{"bf16", 16,  8,  7,  127, Encoding::kSignMagnitude, Specials::kIeee};

// A row here is all that a new format needs: operations then take it by name, alone and in blocks.
inline constexpr Format kCodeFormats[] = {
    {"e4m3",     8, 4, 3,   7, Encoding::kSignMagnitude,  Specials::kAllOnesNan, &clause::kFp8Encoding,  &clause::kFp8Conversion,  "mxfp8-e4m3"},
    {"e5m2",     8, 5, 2,  15, Encoding::kSignMagnitude,  Specials::kIeee,       &clause::kFp8Encoding,  &clause::kFp8Conversion,  "mxfp8-e5m2"},
    {"e2m3",     6, 2, 3,   1, Encoding::kSignMagnitude,  Specials::kNone,       &clause::kFp6Encoding,  &clause::kFp6Conversion,  "mxfp6-e2m3"},
    {"e3m2",     6, 3, 2,   3, Encoding::kSignMagnitude,  Specials::kNone,       &clause::kFp6Encoding,  &clause::kFp6Conversion,  "mxfp6-e3m2"},
    {"e2m1",     4, 2, 1,   1, Encoding::kSignMagnitude,  Specials::kNone,       &clause::kFp4Encoding,  &clause::kFp4Conversion,  "mxfp4-e2m1"},
    // INT8's magnitudes are those of a float with one exponent bit and a bias of 1.
    {"int8",     8, 1, 6,   1, Encoding::kTwosComplement, Specials::kNone,       &clause::kInt8Encoding, &clause::kInt8Conversion, "mxint8"},
    {"e8m0",     8, 8, 0, 127, Encoding::kExponentOnly,   Specials::kAllOnesNan, &clause::kE8m0Encoding, &clause::kE8m0Conversion},
    {"e4m3fnuz", 8, 4, 3,   8, Encoding::kSignMagnitude,  Specials::kMinusZeroIsNan},
    {"e5m2fnuz", 8, 5, 2,  16, Encoding::kSignMagnitude,  Specials::kMinusZeroIsNan},
};

// The scale of NVFP4.
inline constexpr Format kUe4m3{"ue4m3", 7, 4, 3, 7, Encoding::kUnsigned, Specials::kAllOnesNan};

// The results of `affine`: whole numbers, as floats whose one binade has a step of 1.
inline constexpr Format kWholeInt8 {"int8",  8, 1, 6, -5, Encoding::kTwosComplement, Specials::kNone};
inline constexpr Format kWholeUint8{"uint8", 8, 1, 7, -6, Encoding::kUnsigned,       Specials::kNone};
// clang-format on

inline constexpr Bits kFloatOne = 0x3f800000;

inline constexpr std::array kValueFormats{&kF32, &kF16, &kBf16, &kF64};

consteval const Format& code_format(std::string_view name) {
  std::size_t row = 0;
  while (kCodeFormats[row].name != name) ++row;
  return kCodeFormats[row];
}

inline constexpr const Format& kE4m3 = code_format("e4m3");
inline constexpr const Format& kE5m2 = code_format("e5m2");
inline constexpr const Format& kE2m3 = code_format("e2m3");
inline constexpr const Format& kE3m2 = code_format("e3m2");
inline constexpr const Format& kE2m1 = code_format("e2m1");
inline constexpr const Format& kInt8 = code_format("int8");
inline constexpr const Format& kE8m0 = code_format("e8m0");
inline constexpr const Format& kE4m3Fnuz = code_format("e4m3fnuz");
inline constexpr const Format& kE5m2Fnuz = code_format("e5m2fnuz");

struct BlockFormat {
  std::string_view name;   // in operations
  std::string_view title;  // in results
  const Format* element;
  const Format* scale = &kE8m0;
  std::size_t size = 32;

  constexpr bool is_mx() const { return element->is_mx() && scale->is_mx(); }
};

// Every code format but E8M0 as an element under E8M0, and NVFP4.
inline constexpr auto kBlockFormats = [] {
  std::array<BlockFormat, std::size(kCodeFormats)> blocks{};
  std::size_t count = 0;
  for (const Format& element : kCodeFormats) {
    if (&element != &kE8m0) blocks[count++] = {element.name, element.block_title, &element};
  }
  blocks[count] = {"nvfp4", "nvfp4", &kE2m1, &kUe4m3, 16};
  return blocks;
}();

}  // namespace mxconform
