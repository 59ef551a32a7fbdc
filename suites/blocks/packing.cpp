// The suite of pack and unpack.
#include <fmt/core.h>

#include "oracle/notation.hpp"
#include "suites/blocks/suite.hpp"
#include "suites/core/row_order.hpp"

namespace mxconform {
namespace {

void set_code(BlockTensor& tensor, std::size_t i, Bits code) {
  tensor.values[i] = tensor.codes[i] = code;
}

void judge_packing(const Operation& operation, Judging& judging) {
  const BlockTensor& tensor = judging.tensor;
  const Format& element = *operation.a.element;
  for_each_block(tensor, [&](const BlockPlace& block) {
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
  const BlockPlan plan(declaration, seed);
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

Rows packing_rows(const Operation& operation) {
  require_plain_layout(operation, operation.a.layout.packing);
  const std::size_t size = block_shape(operation).length;
  std::vector<Column> columns{{"", operation.a.element, size},
                              {"", &kByte, packed_bytes(operation.a.layout.packing, size)}};
  if (!narrows(operation)) std::swap(columns[0], columns[1]);
  columns[0].name = "input";
  columns[1].name = "output";
  columns[1].is_output = true;
  return Rows(columns);
}

Answerer packing_answerer(const Operation& operation) {
  return [&operation](Sheet& sheet) {
    std::vector<Column>& columns = sheet.rows.columns;
    const Shape shape{sheet.rows.count, sheet.rows.length};
    const std::vector<std::uint8_t> given(columns[0].items.begin(), columns[0].items.end());
    std::vector<std::uint8_t> expected(shape.size());
    if (narrows(operation)) {
      expected = pack_rows(operation.a.layout.packing, shape, given);
    } else if (shape.rows > 0) {
      unpack_rows(operation.a.layout.packing, shape, given, expected);
    }
    std::ranges::copy(expected, columns[1].items.begin());
    std::ranges::fill(columns[2].items, columns[2].format->last_code());
  };
}

std::string explain_packing(const Operation& operation, std::span<const std::string> /*values*/) {
  std::string text;
  for (std::size_t i = 0; i < BlockFormat().length; ++i) {
    const std::size_t bit = bit_offset(operation.a.layout.packing, i);
    text += fmt::format("code {:>2} starts at bit {} of byte {}\n", i, bit % 8, bit / 8);
  }
  return text;
}

}  // namespace

BlockJudge packing_judge(const Operation& operation) {
  return std::bind_front(judge_packing, operation);
}

constinit const Suite kPackingSuite{
    .rows = packing_rows,
    .cases = pack_cases,
    .row_judge = block_row_judge,
    .answerer = packing_answerer,
    .row_features = conversion_features,
    .explain = explain_packing,
    .pattern_sentence = block_pattern_sentence,
};

}  // namespace mxconform
