// What the cases of quantize, dequantize, pack and unpack have in common.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "suites/blocks/call.hpp"

namespace mxconform {

// Fills the input side of a tensor that already has its shape.
using Filler = std::function<void(BlockTensor& tensor, std::uint64_t index, Random& random)>;

struct BlockPlan : Plan {
  BlockJudge judge;
  std::size_t size;  // of a block in a list

  // Throws InputError if the declared shapes admit no whole block.
  BlockPlan(const Declaration& declared, std::uint64_t run_seed);

  // Its blocks are small, and many go into one call.
  bool has_small_blocks() const {
    return size <= BlockFormat().length && !operation().a.has_tiles();
  }
  // How many of its blocks cost about as much as `wanted` small ones.
  std::size_t affordable(std::size_t wanted) const;
  // A seeded choice of so many, in their order.
  std::vector<Bits> sample(std::vector<Bits> items, std::size_t most) const;
  // For a case of many shapes, which in a table would be many rows of large blocks.
  Case in_tensors(Case base) const;
  // With a tape, unless that would make the result large.
  Case taped(Case base) const;

  // Lists of blocks, `blocks_at(index)` in each.
  template <class Caller = BlockCaller>
  Case list_case(const std::string& name, std::uint64_t indices,
                 const std::function<std::size_t(std::uint64_t)>& blocks_at,
                 const Filler& fill) const {
    constexpr std::uint64_t kSliceElements = std::uint64_t{1} << 24;
    Case traits{.name = name, .indices = indices, .unit = "blocks", .cost = kListedRow};
    for (std::uint64_t index = 0; index < indices; ++index) traits.planned += blocks_at(index);
    traits.indices_per_slice = divide_up(
        indices, divide_up(traits.planned * std::max(size, BlockFormat().length), kSliceElements));
    return driven<Caller>(traits, *this,
                          [=, operation = operation(), size = size, list = BlockTensor()](
                              std::uint64_t index, Random& random) mutable -> BlockTensor& {
                            reshape(operation, {blocks_at(index), size}, list);
                            fill(list, index, random);
                            return list;
                          });
  }
  Case list_case(const std::string& name, std::uint64_t indices, std::size_t blocks,
                 const Filler& fill) const;

  // Each shape `repeats` times, fitted to the declaration. The forms take turns.
  template <class Caller = BlockCaller>
  Case tensor_case(const std::string& name, const std::vector<Shape>& shapes,
                   const std::vector<BlockTensor::Form>& forms, const Filler& fill,
                   std::size_t repeats = 1) const {
    Case traits{
        .name = name, .indices = shapes.size() * repeats, .unit = "blocks", .cost = kListedRow};
    for (const Shape shape : shapes)
      traits.planned += repeats * block_count(operation(), fit(shape, declaration.shapes));
    return driven<Caller>(
        traits, *this, [=, declared = declaration](std::uint64_t index, Random& random) {
          BlockTensor tensor{.form = forms[index % forms.size()]};
          reshape(declared.operation, fit(shapes[index / repeats], declared.shapes), tensor);
          fill(tensor, index, random);
          return tensor;
        });
  }

  // Tensors of many shapes, strides and alignments: a fixed list, and random ones that shrink.
  std::vector<Case> shape_cases(const Filler& fill) const;
  // Lists of `blocks` blocks, each under another tensor scale; none if the operation takes none.
  std::vector<Case> tensor_scale_cases(std::size_t blocks, const Filler& fill) const;
  // Rows of several blocks and a ragged tail, for the hard values that lists give one block a row.
  Case mixed_rows_case(const Filler& fill) const;
};

}  // namespace mxconform
