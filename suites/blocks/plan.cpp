#include "suites/blocks/plan.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "oracle/notation.hpp"
#include "spec/catalogue.hpp"
#include "suites/blocks/input.hpp"
#include "suites/blocks/suite.hpp"
#include "suites/core/property.hpp"
#include "suites/core/tape.hpp"
#include "suites/diagnosis/pattern.hpp"

namespace mxconform {
namespace {

using enum BlockTensor::Form;

constexpr int kShapeTrials = 20;
constexpr std::size_t kLargestListedInTensors = 128;

// A table holds a block in each row, whatever its shape.
Declaration for_lists(Declaration declaration) {
  if (!declaration.is_table || !declaration.operation.a.has_tiles()) return declaration;
  const BlockFormat*& block = declaration.operation.a.block;
  block = block_format(*block->element, *block->scale,
                       block->length == kWhole ? kWhole : block->length * block->rows);
  return declaration;
}

}  // namespace

BlockJudge block_judge(const Operation& operation) {
  if (operation.value == nullptr) return packing_judge(operation);
  return narrows(operation) ? quantize_judge(operation) : dequantize_judge(operation);
}

BlockPlan::BlockPlan(const Declaration& declared, std::uint64_t run_seed)
    : Plan{for_lists(declared), run_seed},
      judge(block_judge(operation())),
      size(listed_block(declaration).size()) {
  const mxconform_shapes& accepted = declaration.shapes;
  const Shape least = whole_multiples(listed_block(declaration), accepted);
  if (accepted.length.most != 0 && accepted.length.most < least.length)
    throw InputError("its declared lengths admit no whole number of blocks");
  if (accepted.rows.most != 0 && accepted.rows.most < least.rows)
    throw InputError("its declared row counts admit no whole number of blocks");
  if (size < 2) throw InputError("its blocks have one element; a block has at least two");
}

std::size_t BlockPlan::affordable(std::size_t wanted) const {
  const std::size_t fewest = std::clamp<std::size_t>((std::size_t{1} << 19) / size, 4, 48);
  // A call costs a slow target as much as a few thousand elements.
  const std::size_t weight =
      block_shape(operation()).rows == kWhole ? std::max<std::size_t>(size, 2048) : size;
  return std::clamp(wanted * BlockFormat().length / weight, std::min(wanted, fewest), wanted);
}

std::vector<Bits> BlockPlan::sample(std::vector<Bits> items, std::size_t most) const {
  if (items.size() <= most) return items;
  Random(seed, "sample").shuffle(items);
  items.resize(most);
  std::ranges::sort(items);
  return items;
}

Case BlockPlan::in_tensors(Case base) const {
  return size <= kLargestListedInTensors ? base : of_placement(std::move(base));
}

Case BlockPlan::taped(Case base) const {
  return has_small_blocks() ? mxconform::taped(std::move(base)) : base;
}

Case BlockPlan::list_case(const std::string& name, std::uint64_t indices, std::size_t blocks,
                          const Filler& fill) const {
  return list_case(name, indices, [blocks](std::uint64_t) { return blocks; }, fill);
}

std::vector<Case> BlockPlan::tensor_scale_cases(std::size_t blocks, const Filler& fill) const {
  constexpr std::uint64_t kDrawn = 64;
  if (!declaration.operation.has_tensor_scale) return {};
  const auto starting_at = [&](std::uint64_t first) {
    return [first, fill, operation = declaration.operation](BlockTensor& list, std::uint64_t index,
                                                            Random& random) {
      list.tensor_scale = tensor_scale_number(operation, first + index, random);
      fill(list, index, random);
    };
  };
  return {list_case("tensor-scales", kListedTensorScales, blocks, starting_at(0)),
          at_tier(Tier::kFull, list_case("many-tensor-scales", kDrawn, blocks,
                                         starting_at(kListedTensorScales)))};
}

Case BlockPlan::mixed_rows_case(const Filler& fill) const {
  const auto [height, length] = listed_block(declaration);
  const std::size_t rows = has_small_blocks() ? 96 : 2 * height + 5;
  return in_tensors(tensor_case("mixed-rows",
                                {{rows, std::max<std::size_t>(length / 2, 2) - 1},
                                 {rows, 2 * length + 6},
                                 {rows, 3 * length - 1},
                                 {rows, 4 * length}},
                                {kAwkward, kDense}, fill));
}

std::vector<Case> BlockPlan::shape_cases(const Filler& fill) const {
  Case listed =
      tensor_case("shapes", test_shapes(declaration.shapes), {kDense, kAwkward, kAwkward}, fill, 3);
  listed.not_run = excluded_shapes(declaration.shapes);
  const auto any_shape = [plan = *this, fill](std::span<const std::uint64_t> words, Trial& trial) {
    BlockTensor tensor{.form = words.back() == 0 ? kDense : kAwkward};
    reshape(plan.operation(), fit({words.size(), 1 + words.front() % 128}, plan.declaration.shapes),
            tensor);
    Random random(words.back(), "tensor");
    fill(tensor, words.back(), random);
    BlockCaller(plan, trial).call_and_judge(tensor, random);
  };
  std::vector<Case> cases{in_tensors(listed),
                          property_case("tensor-properties", seed, kShapeTrials, any_shape)};
  // Several whole tiles of every scale layout, then one element more each way: where a count of
  // tiles that is rounded up wrongly shows.
  if (operation().a.has_tiled_scales())
    cases.push_back(
        of_placement(tensor_case("whole-tiles", {{256, 256}, {257, 257}}, {kDense}, fill)));
  return cases;
}

Case block_input_case(const Declaration& declaration, std::uint64_t seed, std::string_view input) {
  const BlockInput given = parse_block_input(declaration.operation, split(input, ','), parse_bits);
  const bool takes_values = narrows(declaration.operation);
  BlockPlan plan(declaration, seed);
  if (given.items.size() > plan.size + (takes_values ? 0 : 1))
    throw InputError("a block has up to {} elements here", plan.size);
  return plan.list_case("input", 1, 1, [=](BlockTensor& list, std::uint64_t, Random&) {
    list.tensor_scale = given.tensor_scale;
    if (takes_values) return void(std::ranges::copy(given.items, list.values.begin()));
    list.scales[0] = given.items[0];
    std::copy(given.items.begin() + 1, given.items.end(), list.codes.begin());
  });
}

std::string block_pattern_sentence(const Operation& operation, const Pattern& pattern) {
  return pattern_sentence(
      "wrong block has an element that", pattern,
      operation.kind == Kind::kQuantize ? *operation.value : *operation.a.element);
}

std::string block_signature(const Operation& operation) {
  if (!operation.a.has_plain_blocks() || operation.has_tensor_scale || operation.returns_amax ||
      operation.returns_reciprocal)
    return "";
  const std::string value = type_name(*operation.value);
  return narrows(operation) ? "block " + value + " -> u8,u8" : "block u8,u8 -> " + value;
}

}  // namespace mxconform
