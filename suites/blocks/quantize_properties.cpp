// What should hold between the results of related blocks, whatever the scale rule.
#include <fmt/core.h>

#include <algorithm>

#include "oracle/notation.hpp"
#include "suites/blocks/input.hpp"
#include "suites/blocks/suite.hpp"
#include "suites/core/property.hpp"

namespace mxconform {
namespace {

constexpr int kTrials = 50;

// The blocks of one trial. Each is also judged by itself, so a right scale means right elements.
enum Relative : std::size_t {
  kOriginal,
  kPermuted,
  kNegated,
  kDoubled,
  kStranger,
  kBesideStranger,
  kRelatives
};
constexpr const char* kRelations[] = {"",        "permuted", "negated",
                                      "doubled", "",         "put beside a much larger one"};

// The word 0 gives 1. All lie in the eight binades below 2, where no scale is clamped.
Bits value_from(const Format& source, std::uint64_t word) {
  const Bits field = source.bias - word % 8;
  // Small words set the leading bits, so that a shrunk value is a round one.
  const Bits leading = (word >> 4 & 0x7f) << (source.mantissa_bits - 7);
  const Bits trailing = (word >> 11) & (source.mantissa_mask() >> 7);
  return ((word & 8) != 0 ? source.sign_bit() : 0) | field << source.mantissa_bits | leading |
         trailing;
}

void fill_relatives(const Format& source, const std::vector<Bits>& values, BlockTensor& list) {
  const std::size_t size = list.shape.length;
  const Bits binade = Bits{1} << source.mantissa_bits;
  for (std::size_t i = 0; i < size; ++i) {
    const Bits value = i < values.size() ? values[i] : 0;
    list.values[kOriginal * size + i] = list.values[kBesideStranger * size + i] = value;
    list.values[kPermuted * size + (size % 5 == 0 ? size - 1 - i : (5 * i + 11) % size)] = value;
    list.values[kNegated * size + i] = value ^ source.sign_bit();
    list.values[kDoubled * size + i] = value == 0 ? 0 : value + binade;
    list.values[kStranger * size + i] = (source.bias + 9) * binade;
  }
}

void expect_scale(const Operation& operation, const std::vector<Bits>& values, Bits tensor_scale,
                  std::string_view relation, Bits got, Bits expected, Trial& trial) {
  if (got == expected || !trial.tally.findings.empty()) return;
  const Format& scale = *operation.a.block->scale;
  trial.tally.blame(clause::kBlockSymmetry).example = {
      "",
      hex(scale, got),
      {hex(scale, expected)},
      fmt::format("the block {}, when {}, got the scale {} instead of {}",
                  block_input_text(operation, values, tensor_scale), relation,
                  code_text(scale, got), code_text(scale, expected)),
      trial.site(0)};
}

// Replaces the first block by the values that its result stands for. False if the source lacks one.
bool feed_back(const Operation& operation, BlockTensor& list) {
  for (std::size_t i = 0; i < list.shape.length; ++i) {
    const Permitted value =
        dequantize(*operation.a.block, list.scales[kOriginal], list.codes[i], *operation.value);
    if (value.codes().size() != 1) return false;
    list.values[i] = value.codes().front();
  }
  return true;
}

void check_relatives(const BlockPlan& plan, Bits tensor_scale, std::span<const std::uint64_t> words,
                     Trial& trial) {
  const Operation& operation = plan.declaration.operation;
  std::vector<Bits> values;
  for (const std::uint64_t word : words.first(std::min(words.size(), plan.size)))
    values.push_back(value_from(*operation.value, word));
  BlockTensor list{.tensor_scale = tensor_scale};
  reshape(operation, {kRelatives, plan.size}, list);
  fill_relatives(*operation.value, values, list);
  BlockCaller caller(plan, trial);
  Random unused(0, "");
  caller.call_and_judge(list, unused);

  const Bits scale = list.scales[kOriginal];
  for (const Relative same : {kPermuted, kNegated, kBesideStranger})
    expect_scale(operation, values, tensor_scale, kRelations[same], list.scales[same], scale,
                 trial);
  if (operation.a.has_fine_scale()) return;
  expect_scale(operation, values, tensor_scale, kRelations[kDoubled], list.scales[kDoubled],
               scale + 1, trial);

  // Only floor is idempotent: under the other rules, rounding can take the amax to another scale.
  if (!trial.tally.findings.empty() || !feed_back(operation, list)) return;
  caller.call_and_judge(list, unused);
  if (operation.rule == ScaleRule::kFloor &&
      operation.a.element->encoding != Encoding::kTwosComplement) {
    expect_scale(operation, values, tensor_scale, "quantized a second time", list.scales[kOriginal],
                 scale, trial);
  }
}

}  // namespace

Case quantize_properties(const BlockPlan& plan, Bits tensor_scale) {
  return property_case("properties", plan.seed, kTrials,
                       [=](std::span<const std::uint64_t> words, Trial& trial) {
                         check_relatives(plan, tensor_scale, words, trial);
                       });
}

}  // namespace mxconform
