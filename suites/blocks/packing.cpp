#include "suites/blocks/packing.hpp"

#include <fmt/core.h>

#include "oracle/notation.hpp"
#include "suites/blocks/plan.hpp"

namespace mxconform {
namespace {

void set_code(BlockTensor& tensor, std::size_t i, Bits code) {
  tensor.values[i] = tensor.codes[i] = code;
}

}  // namespace

void judge_packing(const Operation& operation, Judging& judging) {
  const BlockTensor& tensor = judging.tensor;
  const Format& element = *operation.a.element;
  for_each_block(tensor, block_size(operation), [&](const BlockPlace& block) {
    for (std::size_t i = block.first; i < block.first + block.size; ++i) {
      if (tensor.values[i] == tensor.codes[i]) continue;
      judging.wrong_blocks.push_back(block);
      judging.failed_blocks.push_back(block);
      Finding& finding = judging.tally.blame(clause::kLayout);
      if (!finding.takes_example(tensor.shape.size())) return;
      const std::string given =
          hex(element, narrows(operation) ? tensor.values[i] : tensor.codes[i]);
      const std::string got = hex(element, narrows(operation) ? tensor.codes[i] : tensor.values[i]);
      finding.diagnosis = "None of the known packings gives the codes of this call.";
      finding.example = {"",
                         got,
                         {given},
                         fmt::format("code {} of its row was {}, and came out as {}",
                                     i % tensor.shape.length, given, got),
                         judging.site(block.row)};
      return;
    }
  });
}

std::vector<Case> pack_cases(const Declaration& declaration, std::uint64_t seed) {
  const Operation& operation = declaration.operation;
  const BlockPlan plan(declaration, seed, [operation] {
    return [operation](Judging& judging) { judge_packing(operation, judging); };
  });
  const Bits codes = operation.a.element->last_code() + 1;

  std::vector<Case> cases =
      plan.shape_cases([codes](BlockTensor& tensor, std::uint64_t, Random& random) {
        for (std::size_t i = 0; i < tensor.shape.size(); ++i)
          set_code(tensor, i, random.below(codes));
      });
  // A byte holds parts of two codes: neighbours or, in the split order, two that are 16 apart.
  cases.insert(cases.begin(),
               plan.list_case("every-pair", 1, codes * codes,
                              [codes](BlockTensor& tensor, std::uint64_t, Random&) {
                                for (std::size_t i = 0; i < tensor.shape.size(); ++i) {
                                  const std::size_t pair = i / tensor.shape.length;
                                  set_code(tensor, i,
                                           (i + i / 16) % 2 == 0 ? pair % codes : pair / codes);
                                }
                              }));
  return cases;
}

}  // namespace mxconform
