// What the cases of quantize, dequantize, pack and unpack have in common.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "suites/blocks/call.hpp"

namespace mxconform {

// Fills the input side of a tensor that already has its shape.
using Filler = std::function<void(BlockTensor& tensor, std::uint64_t index, Random& random)>;

struct BlockPlan {
  Declaration declaration;
  std::uint64_t seed;
  // Called once for each slice.
  std::function<BlockJudge()> make_judge;

  // Throws InputError if the declared shapes admit no whole block.
  BlockPlan(Declaration declared, std::uint64_t run_seed, std::function<BlockJudge()> judge_maker);

  // Lists of blocks, `blocks_at(index)` in each.
  Case list_case(const std::string& name, std::uint64_t indices,
                 std::function<std::size_t(std::uint64_t)> blocks_at, Filler fill) const;
  Case list_case(const std::string& name, std::uint64_t indices, std::size_t blocks,
                 Filler fill) const;

  // Tensors of many shapes, strides and alignments: a fixed list, and random ones that shrink.
  std::vector<Case> shape_cases(const Filler& fill) const;
  // Lists of `blocks` blocks, each under another tensor scale; none if the operation takes none.
  std::vector<Case> tensor_scale_cases(std::size_t blocks, const Filler& fill) const;
  // Rows of several blocks and a ragged tail, for the hard values that lists give one block a row.
  Case mixed_rows_case(Filler fill) const;
};

// Shapes round every size at which code or a layout changes course, fitted to the declaration.
std::vector<Shape> test_shapes(const mxconform_shapes& accepted, std::size_t most_elements);
// What the declaration keeps out of them; empty if nothing.
std::string excluded_shapes(const mxconform_shapes& accepted);

}  // namespace mxconform
