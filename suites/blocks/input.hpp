// One block as --input and explain take it: a quantize's values, or a dequantize's scale and codes;
// then the tensor scale, if the operation has one.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "oracle/block.hpp"
#include "suites/core/random.hpp"

namespace mxconform {

struct BlockInput {
  std::vector<Bits> items;  // the rest of the block is zero
  Bits tensor_scale = kFloatOne;
};

// The first few are those of real tensors, and the edges; the rest are drawn from the whole range.
inline constexpr std::size_t kListedTensorScales = 6;
Bits tensor_scale_number(const Operation& operation, std::uint64_t number, Random& random);

// Throws InputError if the fields do not fit.
BlockInput parse_block_input(const Operation& operation, std::span<const std::string> fields,
                             Bits (*parse)(const Format&, std::string_view));

std::string block_input_text(const Operation& operation, const std::vector<Bits>& items,
                             Bits tensor_scale);

}  // namespace mxconform
