// What `:accumulate=` can declare: a precision, or a model of an adder that fixes every bit.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "spec/operation.hpp"

namespace mxconform {

// How a step's products meet the running sum. docs/dot-products.md describes each.
enum class Adder { kFused, kTwoHalves, kBlockSums, kCdna3, kCdna4 };

// The inputs on which captures from a device confirm a model.
enum class Confirmed { kNowhere, kWithoutAddend, kWithAddend };

struct Model {
  std::string_view name;
  Adder adder = Adder::kFused;
  int products_per_step = 32;
  int aligned_bits = 0;  // fraction bits that a term keeps, counted from the largest exponent
  int result_bits = 23;  // fraction bits of the running sum
  Rounding rounding = Rounding::kTowardZero;   // of the running sum
  Rounding alignment = Rounding::kTowardZero;  // of a term
  int widest_element = 8;                      // bits
  Confirmed confirmed = Confirmed::kNowhere;
  bool is_own = false;  // the user's, so that a mismatch cannot be our model's fault

  bool takes(const Operation& operation) const;
};

// An alignment this wide loses nothing that the running sum could show.
inline constexpr int kEveryBit = 100;

// clang-format off
inline constexpr std::array<Model, 7> kModels{{
    {.name = "ada",    .products_per_step = 16, .aligned_bits = 13, .result_bits = 13, .confirmed = Confirmed::kWithAddend},
    {.name = "hopper", .products_per_step = 32, .aligned_bits = 13, .result_bits = 13, .confirmed = Confirmed::kWithoutAddend},
    {.name = "emulated", .adder = Adder::kTwoHalves, .aligned_bits = 25},
    {.name = "blackwell", .aligned_bits = 25},
    {.name = "blackwell-mxf4", .adder = Adder::kBlockSums, .products_per_step = 64, .aligned_bits = 35, .widest_element = 4},
    {.name = "cdna3", .adder = Adder::kCdna3, .products_per_step = 16, .aligned_bits = 24, .rounding = Rounding::kTiesToEven},
    {.name = "cdna4", .adder = Adder::kCdna4, .products_per_step = 16, .aligned_bits = 13, .rounding = Rounding::kTiesToEven},
}};
// clang-format on

constexpr int precision(const Format& format) { return format.mantissa_bits + 1; }

// How the weakest accumulator of a precision loses bits, from which its typical error follows.
enum class Cuts {
  kUnknown,
  kTerms,  // toward zero, as it aligns each term: a matrix unit
  kSums,   // in any direction, at every addition
};

// A dequantized operand that is rounded keeps the bits of a bf16.
inline constexpr int kOperandBits = precision(kBf16);

// What may be assumed of a sum's intermediates. As it stands, it is exact.
struct Accumulator {
  // Terms that span no more bits than this add up exactly.
  int exact_bits = 0;
  // No rounding keeps fewer significant bits than this.
  int rounding_bits = 0;
  // The formats in whose normal range these lie safely.
  const Format* unscaled_range = nullptr;  // products and their sums, before scaling
  const Format* scaled_range = nullptr;    // the same under one scale or both
  const Format* operand_range = nullptr;   // dequantized operands
  Cuts cuts = Cuts::kUnknown;
  // It is emptied into a float32 sum after so many elements; 0 for never.
  std::size_t promote = 0;
  // So many sums of whole blocks may be rounded to the result type, and added there.
  int splits = 1;
  // Under a tensor scale that is no power of two.
  bool rounds_operands = false;
  // Empty for either neighbour. kNearest may pass through float32, and takes ties either way.
  std::optional<Rounding> result_rounding;
  std::optional<Model> model;

  bool is_exact() const { return unscaled_range == nullptr; }
  bool has_typical_error() const { return cuts != Cuts::kUnknown; }
};

// With no declaration, the weakest matrix unit that ships. Throws InputError if the name is unknown
// or does not suit the operands.
Accumulator declared_accumulator(const Operation& operation);
// What holds of any accumulator that MX 6.1 allows, and of the declared one.
Accumulator least_accumulator(const Operation& operation);

// So many elements share a pair of scales, whatever the operands' blocks: 32, 16 or 8. The judge of
// products calls these a block, and repeats the scale of a longer one.
std::size_t block_length(const Operation& operation);

}  // namespace mxconform
