// An operation's name, parsed. docs/operations.md gives the grammar.
#pragma once

#include <mxconform/adapter.h>

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "formats.hpp"
#include "loops.hpp"

namespace reference {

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
  kGemm,
};
enum class Rule { kFloor, kCeil, kEven, kRceil, kVersion11, kNearest, kAny };
enum class ScaleType { kE8m0, kF32, kF32Exponent };
enum class Packing { kBytes, kLowFirst, kHighFirst, kSplit };  // dense FP6 is kLowFirst
enum class ScaleLayout { kLinear, kCublas, kAiter, kAiter256, kZz, kNn, kOwn, kNone };

constexpr size_t tiles_in(size_t count, size_t tile) { return (count + tile - 1) / tile; }
constexpr size_t round_up(size_t count, size_t tile) { return tiles_in(count, tile) * tile; }

// A block format and its place in memory.
struct Operand {
  // A side of a block that takes in the whole tensor. A power of two, so that 32 divides it.
  static constexpr size_t kWhole = size_t{1} << 40;

  Format element;
  Format scale = kE8m0;
  size_t block_length = 32;
  size_t block_rows = 1;
  Packing packing = Packing::kBytes;
  ScaleLayout layout = ScaleLayout::kLinear;
  bool transposed = false;

  bool has_scales() const { return layout != ScaleLayout::kNone; }
  size_t blocks_in(size_t length) const { return tiles_in(length, block_length); }
  // The room that one row of a block needs, in a tensor whose rows have that length.
  size_t block_width(size_t length) const {
    return block_length == kWhole ? round_up(length + (length == 0), 32) : block_length;
  }
  bool operator==(const Operand&) const = default;
};

struct Operation {
  Kind kind = Kind::kEncode;
  Format values;  // the source, or the result
  Operand a;      // the only operand, but for dot and gemm
  Operand b;
  Encoder encoder;
  Rule rule = Rule::kFloor;
  ScaleType scale_type = ScaleType::kE8m0;
  bool seeds_itself = false;
  bool returns_amax = false;
  bool returns_reciprocal = false;
  bool has_tensor_scale = false;
  bool has_offset = false;
  std::optional<Format> addend;
  std::string accumulate;
  size_t promote = 0;
  // These only tell two names apart.
  std::string route;
  int declared_random_bits = 4;
  bool leaves_ties_open = false;
  bool needs_zero_padding = false;

  bool is_product() const { return kind == Kind::kDot || kind == Kind::kGemm; }
  bool operator==(const Operation&) const = default;
};

using OwnFormats = std::span<const mxconform_format>;

// Empty for an unknown word. Whether the words make sense together is the harness's to say.
// Throws if it names a format of the user's that is beyond the range of these kernels.
std::optional<Operation> parse_operation(std::string_view name, OwnFormats own = {});
std::optional<Rounding> parse_rounding(std::string_view name);

}  // namespace reference
