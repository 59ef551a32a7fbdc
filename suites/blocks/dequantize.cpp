// The suite of dequantize.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <unordered_map>

#include "oracle/exact.hpp"
#include "oracle/notation.hpp"
#include "suites/blocks/input.hpp"
#include "suites/blocks/suite.hpp"
#include "suites/core/choice_log.hpp"
#include "suites/core/explanation.hpp"
#include "suites/core/float_state.hpp"
#include "suites/core/row_order.hpp"
#include "suites/core/scales.hpp"
#include "suites/core/set_aside.hpp"
#include "suites/diagnosis/pattern.hpp"

namespace mxconform {
namespace {

// Powers of two, under which the order of the two multiplications does not matter.
constexpr Bits kTensorScales[] = {kFloatOne - (Bits{5} << 23), kFloatOne + (Bits{3} << 23)};

constexpr std::size_t kMostScalesKept = std::size_t{1} << 14;

class DequantizeJudge {
 public:
  explicit DequantizeJudge(Operation operation)
      : operation_(std::move(operation)), block_(*operation_.a.block) {}

  void operator()(Judging& judging) {
    const BlockTensor& tensor = judging.tensor;
    if (accepted_.size() > kMostScalesKept) accepted_.clear();
    ChoiceLog choices(judging.tally);
    for_each_block(tensor, [&](const BlockPlace& block) {
      const Bits scale = tensor.scales[block.number];
      std::vector<Bits>& row = accepted_[tensor.tensor_scale << 32 | scale];
      if (row.empty()) row.assign(256, ~Bits{0});
      for (std::size_t i = block.first; i < block.first + block.size; ++i) {
        if (row[tensor.codes[i]] == tensor.values[i]) continue;
        const Clause* broken = judge_value(judging, choices, block, i);
        if (broken == nullptr) {
          row[tensor.codes[i]] = tensor.values[i];
          continue;
        }
        if (judging.wrong_blocks.empty() || judging.wrong_blocks.back().number != block.number)
          judging.wrong_blocks.push_back(block);
        if (!fails(broken->level)) continue;
        judging.failed_blocks.push_back(block);
        return;
      }
    });
  }

 private:
  const Clause* judge_value(Judging& judging, ChoiceLog& choices, const BlockPlace& block,
                            std::size_t i) {
    const BlockTensor& tensor = judging.tensor;
    const Bits scale = tensor.scales[block.number];
    const Bits code = tensor.codes[i];
    const Bits value = tensor.values[i];
    const Permitted permitted =
        dequantize(block_, scale, code, *operation_.value, tensor.tensor_scale);
    const auto input = [&] {
      return block_input_text(operation_, {scale, code}, tensor.tensor_scale);
    };
    const Clause* broken = permitted.broken_by(value);
    if (broken == nullptr) {
      if (permitted.choice() != nullptr) choices.note(permitted, value, 1, input);
      return nullptr;
    }
    // A block counts once, however many of its zeros lose their sign.
    const bool counted = !fails(broken->level) && !judging.wrong_blocks.empty() &&
                         judging.wrong_blocks.back().number == block.number;
    Finding& finding = judging.tally.blame(*broken, counted ? 0 : 1);
    const Pattern pattern = pattern_of(*block_.element, {code, code}, permitted, value);
    finding.pattern.narrow(block_.scale->is_wide() ? pattern : under_scale(pattern, scale));
    const Bits from_unit_scale =
        std::abs(static_cast<int>(scale >> block_.scale->mantissa_bits) - block_.scale->bias);
    const Bits from_unit_tensor_scale =
        std::abs(static_cast<int>(tensor.tensor_scale >> kF32.mantissa_bits) - kF32.bias);
    if (finding.takes_example((from_unit_tensor_scale << 24) + (from_unit_scale << 16) +
                              (code << 8) + scale % 256)) {
      finding.example = {
          input(), hex(*operation_.value, value), permitted_list(permitted),
          fmt::format("element {}, {}, under the scale {} gave {}, permitted {}", i - block.first,
                      code_text(*block_.element, code), code_text(*block_.scale, scale),
                      code_text(*operation_.value, value), permitted_text(permitted)),
          judging.site(block.row)};
    }
    return broken;
  }

  Operation operation_;
  const BlockFormat& block_;
  // By tensor scale, scale and code: a result that the oracle has permitted, so as to ask it once.
  std::unordered_map<Bits, std::vector<Bits>> accepted_;
};

// Index i gives every scale the codes i, i + 7, i + 14, ..., so each code gets to each position. A
// large block holds many codes, and gets only enough starts to have them all.
Case every_position(const BlockPlan& plan, const std::string& name, std::vector<Bits> scales) {
  const Operation& operation = plan.operation();
  const Bits codes = operation.a.element->last_code() + 1;
  const bool is_small = plan.has_small_blocks();
  const std::uint64_t starts_in_call = is_small ? std::min<Bits>(codes, 16) : 1;
  const std::uint64_t calls = is_small ? codes / starts_in_call : divide_up(codes, plan.size);
  const std::uint64_t step = is_small ? starts_in_call : 7 * plan.size;
  Random(plan.seed, name).shuffle(scales);
  return plan.list_case(
      name, calls * (operation.has_tensor_scale ? std::size(kTensorScales) : 1),
      starts_in_call * scales.size(), [=](BlockTensor& list, std::uint64_t index, Random&) {
        if (operation.has_tensor_scale) list.tensor_scale = kTensorScales[index / calls];
        const std::size_t size = list.shape.length;
        for (std::size_t block = 0; block < list.blocks; ++block) {
          list.scales[block] = scales[block % scales.size()];
          const Bits start = index * step + block / scales.size() + 3 * list.scales[block];
          for (std::size_t i = 0; i < size; ++i)
            list.codes[block * size + i] = (start + 7 * i) & (codes - 1);
        }
      });
}

// Every code under each scale, in order, so that its tape is small.
Case table(const BlockPlan& plan, const std::vector<Bits>& scales) {
  const Operation& operation = plan.operation();
  const Bits codes = operation.a.element->last_code() + 1;
  const std::size_t per_scale = divide_up(codes, plan.size);
  return plan.taped(plan.list_case("table", 1, per_scale * scales.size(),
                                   [=](BlockTensor& list, std::uint64_t, Random&) {
                                     if (operation.has_tensor_scale)
                                       list.tensor_scale = kTensorScales[0];
                                     for (std::size_t block = 0; block < list.blocks; ++block)
                                       list.scales[block] = scales[block / per_scale];
                                     for (std::size_t i = 0; i < list.shape.size(); ++i)
                                       list.codes[i] = i & (codes - 1);
                                   }));
}

std::vector<Case> dequantize_cases(const Declaration& declaration, std::uint64_t seed) {
  const BlockPlan plan(declaration, seed);
  const Format& format = *declaration.operation.a.block->scale;
  const Bits codes = declaration.operation.a.element->last_code() + 1;
  const Bits unit = power_of_two_code(format, 0);
  const Bits last = format.last_code();
  const std::vector<Bits> scales = scales_to_try(format);
  const auto under = [codes](const std::vector<Bits>& few) {
    return [=](BlockTensor& tensor, std::uint64_t, Random& random) {
      for (std::uint32_t& scale : tensor.scales) scale = random.pick(few);
      for (std::uint8_t& code : tensor.codes) code = random.below(codes);
    };
  };
  // Few scales, under which every result type holds every element, and which differ in each.
  std::vector<Bits> near_unit;
  for (Bits steps = 0; steps < 8; ++steps)
    near_unit.push_back(unit - steps * (format.is_wide() ? format.mantissa_mask() / 3 : 1));
  const std::vector<Bits> edges = format.is_wide() ? std::vector(scales.begin(), scales.begin() + 8)
                                                   : std::vector<Bits>{0, unit, last - 1, last};

  std::vector<Case> cases{every_position(plan, "every-code", scales)};
  if (plan.has_small_blocks()) cases.push_back(table(plan, scales));
  std::ranges::move(plan.shape_cases(under(near_unit)), std::back_inserter(cases));
  cases.push_back(plan.mixed_rows_case(under(edges)));
  const auto every_code = [codes](BlockTensor& list, std::uint64_t, Random&) {
    std::iota(list.scales.begin(), list.scales.end(), 0);
    for (std::size_t i = 0; i < list.codes.size(); ++i) list.codes[i] = i % codes;
  };
  std::ranges::move(plan.tensor_scale_cases(scales.size(), every_code), std::back_inserter(cases));
  if (!declaration.on_device) {
    const std::vector<Bits> spread{
        0, 1, 8, unit - std::min<Bits>(unit, 20), unit, std::min(unit + 15, last), last - 1};
    cases.push_back(float_state_case(every_position(plan, "", format.is_wide() ? edges : spread)));
  }
  return cases;
}

Answerer dequantize_answerer(const Operation& operation) {
  // By tensor scale, scale and code.
  return [&operation,
          known = std::map<std::pair<Bits, Bits>, std::vector<std::optional<Masked>>>()](
             Sheet& sheet) mutable {
    Rows& rows = sheet.rows;
    const Cells cells(rows, "expected");
    for (std::size_t row = 0, item = 0; row < rows.count; ++row) {
      const Bits tensor_scale = rows.item("tensor_scale", row, kFloatOne);
      const Bits scale = rows["scale"].items[row];
      auto& by_code = known.try_emplace({tensor_scale, scale}, 256).first->second;
      for (const Bits code : rows["input"].cell(row)) {
        if (!by_code[code])
          by_code[code] =
              masked(dequantize(*operation.a.block, scale, code, *operation.value, tensor_scale));
        cells.set(item++, *by_code[code]);
      }
    }
  };
}

std::string explain_dequantize(const Operation& operation, std::span<const std::string> typed) {
  const BlockInput input = parse_block_input(operation, typed, parse_value);
  const BlockFormat& block = *operation.a.block;
  std::string text;
  for (const Bits code : std::span(input.items).subspan(1)) {
    const Exact value = value_of(*block.scale, input.items[0]) * value_of(*block.element, code) *
                        value_of(kF32, input.tensor_scale);
    text += fmt::format("{} x scale {}\n", code_text(*block.element, code),
                        code_text(*block.scale, input.items[0])) +
            line("exactly", exact_text(value)) +
            answer_text(operation, dequantize(block, input.items[0], code, *operation.value,
                                              input.tensor_scale));
  }
  return text;
}

}  // namespace

BlockJudge dequantize_judge(const Operation& operation) { return DequantizeJudge(operation); }

constinit const Suite kDequantizeSuite{
    .rows = block_rows,
    .cases = dequantize_cases,
    .row_judge = block_row_judge,
    .answerer = dequantize_answerer,
    .row_features = conversion_features,
    .explain = explain_dequantize,
    .pattern_sentence = block_pattern_sentence,
    .input_case = block_input_case,
    .signature = block_signature,
    .set_aside = set_aside_next_oddity,
};

}  // namespace mxconform
