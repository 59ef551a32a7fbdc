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

// What may be assumed of a sum's intermediates.
struct Accumulator {
  // Terms that span no more bits than this add up exactly.
  int exact_bits = 0;
  // No rounding keeps fewer significant bits than this.
  int rounding_bits = 0;
  // The formats in whose normal range these lie safely.
  const Format* unscaled_range = nullptr;  // products and their sums, before scaling
  const Format* scaled_range = nullptr;    // the same after scaling
  const Format* operand_range = nullptr;   // dequantized operands
  std::optional<Model> model;

  bool is_exact() const { return unscaled_range == nullptr; }
};

// Throws InputError if the name is unknown or does not suit the operands.
Accumulator declared_accumulator(const Operation& operation);
// What holds of any legal accumulator, and of the declared one.
Accumulator least_accumulator(const Operation& operation);

// The elements that share a pair of scales. Throws InputError if the operands disagree.
std::size_t block_length(const Operation& operation);

}  // namespace mxconform
