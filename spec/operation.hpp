// An operation string, parsed. docs/operations.md gives the grammar.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "spec/format.hpp"
#include "spec/layout.hpp"
#include "spec/names.hpp"

namespace mxconform {

enum class Kind {
  kEncode,
  kDecode,
  kLimits,
  kPack,
  kUnpack,
  kScaledEncode,
  kDequantize,
  kQuantize,
  kAffine,
  kDot,
  kGemm
};
enum class Overflow { kSaturate, kOverflow };
enum class Rounding {
  kTiesToEven,
  kTiesAway,
  kTowardZero,
  kUpward,
  kDownward,
  kStochastic,
  kNearest
};
enum class ScaleRule { kFloor, kCeil, kEven, kRceil, kAny, kNearest, kV11 };
enum class ScaleType { kCode, kFloat, kFloatExponent };

template <>
struct Names<Kind> {
  static constexpr std::string_view kValues[] = {
      "encode",     "decode",   "limits", "pack", "unpack", "scaled-encode",
      "dequantize", "quantize", "affine", "dot",  "gemm"};
};
template <>
struct Names<Overflow> {
  static constexpr std::string_view kValues[] = {"sat", "ovf"};
};
template <>
struct Names<Rounding> {
  static constexpr std::string_view kValues[] = {
      "ties-to-even", "ties-away", "toward-zero", "upward", "downward", "stochastic", "nearest"};
};
template <>
struct Names<ScaleRule> {
  static constexpr std::string_view kValues[] = {"floor", "ceil",    "even", "rceil",
                                                 "any",   "nearest", "v1.1"};
};
template <>
struct Names<ScaleType> {
  static constexpr std::string_view kValues[] = {"e8m0", "f32", "f32-exponent"};
};
template <>
struct Names<Level> {
  static constexpr std::string_view kValues[] = {"must", "declaration", "should", "convention"};
};

// The narrow side of an operation.
struct Operand {
  const Format* element = nullptr;
  // Null for element operations, and for an f16 or bf16 operand of a product.
  const BlockFormat* block = nullptr;
  Layout layout;

  bool is_scaled() const { return block != nullptr && layout.scales != ScaleLayout::kNone; }
  bool has_tiled_scales() const { return is_scaled() && layout.scales != ScaleLayout::kLinear; }
  // Each block is a run along a row, with a scale of one byte in a linear table.
  bool has_plain_blocks() const {
    return is_scaled() && !has_tiled_scales() && !has_wide_scale() && !has_tiles() &&
           block->length != kWhole && layout.axis == 1;
  }
  bool has_fine_scale() const { return block != nullptr && block->has_fine_scale(); }
  // It travels as f32 or bf16.
  bool has_wide_scale() const { return block != nullptr && block->scale->is_wide(); }
  // Blocks span several rows.
  bool has_tiles() const { return block != nullptr && block->rows > 1; }
};

struct Operation {
  std::string name;
  // The name with its options sorted: equal for two spellings of one operation.
  std::string sorted_name;
  Kind kind = Kind::kEncode;
  // The wide side: the source of a conversion to codes, the result of one from codes.
  const Format* value = nullptr;
  Operand a;
  Operand b;  // of dot and gemm

  Overflow overflow = Overflow::kSaturate;
  Rounding rounding = Rounding::kTiesToEven;
  int random_bits = 4;
  bool seeds_itself = false;
  ScaleType scale_type = ScaleType::kCode;
  ScaleRule rule = ScaleRule::kFloor;
  bool returns_amax = false;
  bool returns_reciprocal = false;
  bool has_tensor_scale = false;
  bool zero_padding = false;
  bool has_offset = false;  // affine to uint8
  const Format* addend = nullptr;
  std::string accumulate;
  std::size_t promote = 0;  // elements after which the accumulator is emptied; 0 for never
  std::optional<Rounding> result_rounding;  // of a product

  bool is_elementwise() const {
    return kind == Kind::kEncode || kind == Kind::kDecode || kind == Kind::kScaledEncode;
  }
  bool is_product() const { return kind == Kind::kDot || kind == Kind::kGemm; }
  bool takes_random_words() const { return rounding == Rounding::kStochastic && !seeds_itself; }
};

// Throws InputError, naming the operation, if it is misspelt or impossible.
Operation parse_operation(std::string_view name);

}  // namespace mxconform
