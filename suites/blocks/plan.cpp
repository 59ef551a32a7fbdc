#include "suites/blocks/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>
#include <utility>

#include "suites/blocks/input.hpp"
#include "suites/core/property.hpp"

namespace mxconform {
namespace {

// Past the tiles of the scale layouts: 16, 32 and 128 rows; 2, 4 and 8 blocks.
constexpr Shape kShapes[] = {
    {1, 1},   {2, 1},     {1, 2},     {3, 3},    {2, 15},   {2, 17},   {1, 31},   {1, 32},
    {2, 32},  {2, 33},    {3, 47},    {2, 63},   {2, 64},   {5, 65},   {4, 96},   {7, 127},
    {8, 128}, {3, 129},   {17, 160},  {31, 33},  {33, 32},  {32, 256}, {33, 289}, {65, 96},
    {127, 5}, {128, 128}, {129, 161}, {257, 64}, {1, 4099}, {3, 1056}, {260, 288}};
// Several whole tiles of every scale layout, then one element more each way: where a count of tiles
// that is rounded up wrongly shows.
constexpr Shape kWholeTiles[] = {{256, 256}, {257, 257}};
constexpr std::uint64_t kPlacementsOfEachShape = 3;
constexpr int kShapeTrials = 20;

}  // namespace

std::vector<Shape> test_shapes(const mxconform_shapes& accepted, std::size_t most_elements) {
  std::set<Shape> shapes;
  for (const Shape shape : kShapes) {
    if (shape.size() <= most_elements) shapes.insert(fit(shape, accepted));
  }
  // Several tiles each way, however large the target's are.
  shapes.insert(fit({3 * fit(1, accepted.rows), 2 * fit(1, accepted.length)}, accepted));
  return {shapes.begin(), shapes.end()};
}

std::string excluded_shapes(const mxconform_shapes& accepted) {
  std::vector<std::string> excluded;
  for (const auto& [name, extent] :
       {std::pair("row counts", accepted.rows), std::pair("lengths", accepted.length)}) {
    if (extent.multiple > 1)
      excluded.push_back(fmt::format("{} that are no multiple of {}", name, extent.multiple));
    if (extent.most != 0) excluded.push_back(fmt::format("{} above {}", name, extent.most));
  }
  if (accepted.contiguous != 0) excluded.emplace_back("strides");
  if (accepted.alignment > 1)
    excluded.push_back(fmt::format("addresses not aligned to {} bytes", accepted.alignment));
  return fmt::to_string(fmt::join(excluded, "; "));
}

BlockPlan::BlockPlan(Declaration declared, std::uint64_t run_seed,
                     std::function<BlockJudge()> judge_maker)
    : declaration(std::move(declared)), seed(run_seed), make_judge(std::move(judge_maker)) {
  const mxconform_extent length = declaration.shapes.length;
  if (length.most != 0 && length.most < std::lcm(block_size(declaration.operation),
                                                 std::max<std::size_t>(length.multiple, 1))) {
    throw InputError("its declared lengths admit no whole number of blocks");
  }
}

Case BlockPlan::list_case(const std::string& name, std::uint64_t indices,
                          std::function<std::size_t(std::uint64_t)> blocks_at, Filler fill) const {
  constexpr std::uint64_t kSliceBlocks = std::uint64_t{1} << 19;
  std::uint64_t planned = 0;
  for (std::uint64_t index = 0; index < indices; ++index) planned += blocks_at(index);
  const auto run = [plan = *this, name, blocks_at = std::move(blocks_at),
                    fill = std::move(fill)](Trial& trial) {
    const Operation& operation = plan.declaration.operation;
    BlockCaller caller(plan.declaration, plan.make_judge(), trial);
    BlockTensor list;
    while (trial.next()) {
      reshape(operation, {blocks_at(trial.index()), block_size(operation)}, list);
      Random random(plan.seed, name, trial.index());
      fill(list, trial.index(), random);
      caller.call_list(list);
    }
  };
  return {.name = name,
          .planned = planned,
          .indices = indices,
          .run = run,
          .unit = "blocks",
          .indices_per_slice = divide_up(indices, divide_up(planned, kSliceBlocks))};
}

Case BlockPlan::list_case(const std::string& name, std::uint64_t indices, std::size_t blocks,
                          Filler fill) const {
  return list_case(name, indices, [blocks](std::uint64_t) { return blocks; }, std::move(fill));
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
  Case drawn = list_case("many-tensor-scales", kDrawn, blocks, starting_at(kListedTensorScales));
  drawn.tier = Tier::kFull;
  return {list_case("tensor-scales", kListedTensorScales, blocks, starting_at(0)), drawn};
}

Case BlockPlan::mixed_rows_case(Filler fill) const {
  constexpr std::size_t kRows = 96;
  const std::size_t size = block_size(declaration.operation);
  Case result{.name = "mixed-rows", .unit = "blocks"};
  std::vector<Shape> shapes;
  for (const std::size_t length : {size / 2 - 1, 2 * size + 6, 3 * size - 1, 4 * size}) {
    const Shape shape = shapes.emplace_back(fit({kRows, length}, declaration.shapes));
    result.planned += shape.rows * divide_up(shape.length, size);
  }
  result.indices = shapes.size();
  result.run = [plan = *this, shapes, fill = std::move(fill)](Trial& trial) {
    BlockCaller caller(plan.declaration, plan.make_judge(), trial);
    BlockTensor tensor;
    while (trial.next()) {
      reshape(plan.declaration.operation, shapes[trial.index()], tensor);
      Random random(plan.seed, "mixed-rows", trial.index());
      fill(tensor, trial.index(), random);
      caller.call_tensor(tensor, trial.index() % 2 == 0 ? &random : nullptr);
    }
  };
  return result;
}

std::vector<Case> BlockPlan::shape_cases(const Filler& fill) const {
  const auto try_shape = [fill, operation = declaration.operation](
                             BlockCaller& caller, Shape shape, bool is_dense, std::uint64_t index,
                             Random random) {
    BlockTensor tensor;
    reshape(operation, shape, tensor);
    fill(tensor, index, random);
    caller.call_tensor(tensor, is_dense ? nullptr : &random);
  };

  const std::vector<Shape> shapes = test_shapes(declaration.shapes, ~std::size_t{0});
  Case listed{.name = "shapes",
              .indices = shapes.size() * kPlacementsOfEachShape,
              .unit = "blocks",
              .not_run = excluded_shapes(declaration.shapes)};
  for (const Shape shape : shapes)
    listed.planned += kPlacementsOfEachShape * shape.rows *
                      divide_up(shape.length, block_size(declaration.operation));
  listed.run = [plan = *this, shapes, try_shape](Trial& trial) {
    BlockCaller caller(plan.declaration, plan.make_judge(), trial);
    while (trial.next()) {
      const std::uint64_t index = trial.index();
      try_shape(caller, shapes[index / kPlacementsOfEachShape], index % kPlacementsOfEachShape == 0,
                index, Random(plan.seed, "shapes", index));
    }
  };

  const auto any_shape = [plan = *this, try_shape](std::span<const std::uint64_t> words,
                                                   Trial& trial) {
    BlockCaller caller(plan.declaration, plan.make_judge(), trial);
    const Shape shape = fit({words.size(), 1 + words.front() % 128}, plan.declaration.shapes);
    try_shape(caller, shape, words.back() == 0, words.back(), Random(words.back(), "tensor"));
  };
  std::vector<Case> cases{listed,
                          property_case("tensor-properties", seed, kShapeTrials, any_shape)};

  const Operand& operand = declaration.operation.a;
  if (!operand.is_scaled() || operand.layout.scales == ScaleLayout::kLinear) return cases;
  Case tiled{.name = "whole-tiles", .indices = std::size(kWholeTiles), .unit = "blocks"};
  for (const Shape wanted : kWholeTiles) {
    const Shape shape = fit(wanted, declaration.shapes);
    tiled.planned += shape.rows * divide_up(shape.length, operand.block->size);
  }
  tiled.run = [plan = *this, try_shape](Trial& trial) {
    BlockCaller caller(plan.declaration, plan.make_judge(), trial);
    while (trial.next()) {
      const std::uint64_t index = trial.index();
      try_shape(caller, fit(kWholeTiles[index], plan.declaration.shapes), true, index,
                Random(plan.seed, "whole-tiles", index));
    }
  };
  cases.push_back(tiled);
  return cases;
}

}  // namespace mxconform
