// The parts of the suites of quantize, dequantize, pack and unpack.
#pragma once

#include "suites/blocks/plan.hpp"
#include "suites/core/suite.hpp"

namespace mxconform {

// A copy of one keeps answers of its own, but for those of a quantize, which its copies share.
BlockJudge block_judge(const Operation& operation);
BlockJudge quantize_judge(const Operation& operation);
BlockJudge dequantize_judge(const Operation& operation);
BlockJudge packing_judge(const Operation& operation);

std::vector<Case> quantize_cases(const Declaration& declaration, std::uint64_t seed);
// What should hold between the results of related blocks, whatever the scale rule.
Case quantize_properties(const BlockPlan& plan, Bits tensor_scale);
// What a quantizer leaves in the padding of a tiled scale table, which a GEMM then reads.
void judge_padding(const Operation& operation, const BlockTensor& tensor, Trial& trial);

// `input` is as BlockInput says.
Case block_input_case(const Declaration& declaration, std::uint64_t seed, std::string_view input);
Rows block_rows(const Operation& operation);
RowJudge block_row_judge(const Operation& operation, Tally& tally);
std::string block_pattern_sentence(const Operation& operation, const Pattern& pattern);
std::string block_signature(const Operation& operation);

}  // namespace mxconform
