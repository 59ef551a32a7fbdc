// Number formats, as data. A code is a format's bit pattern, in the low bits of an integer.
#pragma once

#include <algorithm>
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

// Which codes are no numbers.
struct Specials {
  Bits nan_magnitudes = 0;    // so many of the top magnitudes are NaN
  bool has_infinity = false;  // the magnitude just below those is Inf
  bool minus_zero_is_nan = false;

  // The top exponent holds Inf and NaN.
  static constexpr Specials ieee(int mantissa_bits) {
    return {(Bits{1} << mantissa_bits) - 1, true};
  }
  bool operator==(const Specials&) const = default;
};

inline constexpr Specials kNoSpecials{};
inline constexpr Specials kAllOnesNan{.nan_magnitudes = 1};
inline constexpr Specials kMinusZeroIsNan{.minus_zero_is_nan = true};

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

  constexpr bool has_nan() const {
    return specials.nan_magnitudes > 0 || specials.minus_zero_is_nan;
  }
  constexpr bool has_infinity() const { return specials.has_infinity; }
  constexpr bool has_minus_zero() const {
    return encoding == Encoding::kSignMagnitude && !specials.minus_zero_is_nan;
  }
  constexpr bool is_mx() const { return encoding_clause->level == Level::kMust; }
  // A value type, too wide to have its codes listed.
  constexpr bool is_wide() const { return bits > 8; }

  constexpr Bits infinity_code() const { return magnitude_mask() - specials.nan_magnitudes; }
  constexpr Bits nan_code() const {
    return specials.minus_zero_is_nan ? sign_bit() : magnitude_mask();
  }
  constexpr Bits largest_code() const { return infinity_code() - (has_infinity() ? 1 : 0); }
  constexpr bool is_infinity(Bits code) const {
    return has_infinity() && (code & magnitude_mask()) == infinity_code();
  }
  constexpr bool is_nan(Bits code) const {
    return (code & magnitude_mask()) > infinity_code() ||
           (specials.minus_zero_is_nan && code == sign_bit());
  }
  constexpr bool is_finite(Bits code) const {
    return (code & magnitude_mask()) <= largest_code() &&
           (!specials.minus_zero_is_nan || code != sign_bit());
  }

  // The exponents of the lowest and highest normal binades.
  constexpr int emin() const { return (encoding == Encoding::kExponentOnly ? 0 : 1) - bias; }
  constexpr int emax() const { return static_cast<int>(largest_code() >> mantissa_bits) - bias; }
};

// clang-format off
inline constexpr Format kF64 {"f64",  64, 11, 52, 1023, Encoding::kSignMagnitude, Specials::ieee(52)};
inline constexpr Format kF32 {"f32",  32,  8, 23,  127, Encoding::kSignMagnitude, Specials::ieee(23)};
inline constexpr Format kF16 {"f16",  16,  5, 10,   15, Encoding::kSignMagnitude, Specials::ieee(10)};
inline constexpr Format kBf16{"bf16", 16,  8,  7,  127, Encoding::kSignMagnitude, Specials::ieee(7)};

// A row here is all that a new format needs: operations then take it by name, alone and in blocks.
inline constexpr Format kCodeFormats[] = {
    {"e4m3",     8, 4, 3,   7, Encoding::kSignMagnitude,  kAllOnesNan,       &clause::kFp8Encoding,  &clause::kFp8Conversion,  "mxfp8-e4m3"},
    {"e5m2",     8, 5, 2,  15, Encoding::kSignMagnitude,  Specials::ieee(2), &clause::kFp8Encoding,  &clause::kFp8Conversion,  "mxfp8-e5m2"},
    {"e2m3",     6, 2, 3,   1, Encoding::kSignMagnitude,  kNoSpecials,       &clause::kFp6Encoding,  &clause::kFp6Conversion,  "mxfp6-e2m3"},
    {"e3m2",     6, 3, 2,   3, Encoding::kSignMagnitude,  kNoSpecials,       &clause::kFp6Encoding,  &clause::kFp6Conversion,  "mxfp6-e3m2"},
    {"e2m1",     4, 2, 1,   1, Encoding::kSignMagnitude,  kNoSpecials,       &clause::kFp4Encoding,  &clause::kFp4Conversion,  "mxfp4-e2m1"},
    // INT8's magnitudes are those of a float with one exponent bit and a bias of 1.
    {"int8",     8, 1, 6,   1, Encoding::kTwosComplement, kNoSpecials,       &clause::kInt8Encoding, &clause::kInt8Conversion, "mxint8"},
    {"e8m0",     8, 8, 0, 127, Encoding::kExponentOnly,   kAllOnesNan,       &clause::kE8m0Encoding, &clause::kE8m0Conversion},
    {"e4m3fnuz", 8, 4, 3,   8, Encoding::kSignMagnitude,  kMinusZeroIsNan},
    {"e5m2fnuz", 8, 5, 2,  16, Encoding::kSignMagnitude,  kMinusZeroIsNan},
    {"e3m4",     8, 3, 4,   3, Encoding::kSignMagnitude,  Specials::ieee(4)},
    {"int4",     4, 1, 2,   1, Encoding::kTwosComplement, kNoSpecials},
    // Formats with no sign are scales.
    {"ue4m3",    7, 4, 3,   7, Encoding::kUnsigned,       kAllOnesNan},
    {"ue5m3",    8, 5, 3,  15, Encoding::kUnsigned,       kAllOnesNan},
};

// The results of `affine`: whole numbers, as floats whose one binade has a step of 1.
inline constexpr Format kWholeInt8 {"int8",  8, 1, 6, -5, Encoding::kTwosComplement, kNoSpecials};
inline constexpr Format kWholeUint8{"uint8", 8, 1, 7, -6, Encoding::kUnsigned,       kNoSpecials};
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
inline constexpr const Format& kUe4m3 = code_format("ue4m3");
inline constexpr const Format& kE4m3Fnuz = code_format("e4m3fnuz");
inline constexpr const Format& kE5m2Fnuz = code_format("e5m2fnuz");

// As an extent of a block: whatever the tensor's is.
inline constexpr std::size_t kWhole = std::size_t{1} << 40;

// A block is a run along the axis, or a tile of several rows of such runs.
struct BlockFormat {
  std::string_view name;   // in operations
  std::string_view title;  // in results
  const Format* element;
  const Format* scale = &kE8m0;
  std::size_t length = 32;
  std::size_t rows = 1;

  constexpr bool is_mx() const {
    return element->is_mx() && scale == &kE8m0 && length == 32 && rows == 1;
  }
  // It need not be a power of two.
  constexpr bool has_fine_scale() const { return scale != &kE8m0; }
};

// Those with names: every signed code format as an element under E8M0, and NVFP4.
inline constexpr auto kBlockFormats = [] {
  constexpr auto is_element = [](const Format& format) { return format.sign_bit() != 0; };
  std::array<BlockFormat, std::ranges::count_if(kCodeFormats, is_element) + 1> blocks{};
  std::size_t count = 0;
  for (const Format& element : kCodeFormats) {
    if (is_element(element)) blocks[count++] = {element.name, element.block_title, &element};
  }
  blocks[count] = {"nvfp4", "nvfp4", &kE2m1, &kUe4m3, 16};
  return blocks;
}();

}  // namespace mxconform
