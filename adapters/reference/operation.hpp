// An operation's name, parsed. docs/operations.md gives the grammar.
#pragma once

#include <optional>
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
enum class Rule { kFloor, kCeil, kEven, kRceil, kNearest, kAny };
enum class ScaleType { kE8m0, kF32, kF32Exponent };
enum class Packing { kBytes, kLowFirst, kHighFirst, kSplit };  // dense FP6 is kLowFirst
enum class ScaleLayout { kLinear, kCublas, kAiter, kAiter256, kZz, kNn, kOwn, kNone };

// A block format and its place in memory.
struct Operand {
  Format element;
  Format scale = kE8m0;
  size_t block_length = 32;
  Packing packing = Packing::kBytes;
  ScaleLayout layout = ScaleLayout::kLinear;
  bool transposed = false;

  bool is_nvfp4() const { return scale.sign != Sign::kNone; }
  size_t blocks_in(size_t length) const { return (length + block_length - 1) / block_length; }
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

  bool operator==(const Operation&) const = default;
};

// Empty for an unknown word. Whether the words make sense together is the harness's to say.
std::optional<Operation> parse_operation(std::string_view name);
std::optional<Rounding> parse_rounding(std::string_view name);

}  // namespace reference
