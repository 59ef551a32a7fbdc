// After a crash: gives plain blocks and rows in place of those that are set aside.
#pragma once

#include "suites/blocks/call.hpp"
#include "suites/products/batch.hpp"

namespace mxconform {

// Each returns the number of blocks or results whose inputs it has replaced.
std::uint64_t replace_set_aside(const Declaration& declaration, BlockTensor& tensor);
std::uint64_t replace_set_aside(const Declaration& declaration, ProductBatch& batch);

// The replacements were judged along with the rest, and are no checks unless they were wrong.
void count_set_aside(std::uint64_t count, Tally& tally);

}  // namespace mxconform
