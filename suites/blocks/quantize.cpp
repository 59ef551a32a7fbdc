// The suite of quantize.
#include "oracle/quantize.hpp"

#include <fmt/core.h>

#include <map>
#include <memory>

#include "oracle/notation.hpp"
#include "suites/blocks/input.hpp"
#include "suites/blocks/suite.hpp"
#include "suites/core/explanation.hpp"
#include "suites/core/row_order.hpp"
#include "suites/core/set_aside.hpp"

namespace mxconform {
namespace {

// The elements depend on the scale, so their masks keep only what every permitted scale gives.
void answer_block(QuantizeSteps& steps, Sheet& sheet, std::size_t row) {
  const Operation& operation = steps.operation();
  Rows& rows = sheet.rows;
  std::vector<std::uint32_t> values(rows.length);
  rows.get("input", row, values);
  steps.forget();
  const BlockRules rules(steps, values);
  const bool is_floored = !rules.is_special() && rules.has_open_scale();
  const Masked scale{rules.usual_scale(), is_floored ? 0 : masked(rules.by_amax()).mask};
  Cells(rows, "expected_scale").set(row, scale);
  if (!sheet.texts.empty()) sheet.texts[row] = sheet.keep_text(rules.scales().list);

  // Under the rule `any`, a scale further off may pass too.
  const bool is_open = rules.has_open_scale() || operation.rule == ScaleRule::kAny;
  std::vector<Masked> elements(values.size());
  for (const Bits each : is_open ? std::span(&scale.expected, 1) : rules.by_amax().codes()) {
    Masked under;
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (i == 0 || values[i] != values[i - 1]) under = masked(rules.elements(each, values[i]));
      if (each == scale.expected) elements[i] = {under.expected, is_open ? 0 : under.mask};
      elements[i].widen(under);
    }
  }
  const Cells cells(rows, "expected");
  for (std::size_t i = 0; i < values.size(); ++i) cells.set(row * values.size() + i, elements[i]);
  if (operation.returns_amax) Cells(rows, "expected_amax").set(row, masked(rules.returned_amax()));
  if (operation.returns_reciprocal) {
    Masked reciprocal = masked(rules.returned_reciprocal(scale.expected));
    if (scale.mask != kE8m0.last_code()) reciprocal.mask = 0;
    Cells(rows, "expected_reciprocal").set(row, reciprocal);
  }
}

Answerer quantize_answerer(const Operation& operation) {
  return [&operation,
          by_tensor_scale = std::make_shared<std::map<Bits, QuantizeSteps>>()](Sheet& sheet) {
    for (std::size_t row = 0; row < sheet.rows.count; ++row) {
      const Bits tensor_scale = sheet.rows.item("tensor_scale", row, kFloatOne);
      answer_block(
          by_tensor_scale->try_emplace(tensor_scale, operation, tensor_scale).first->second, sheet,
          row);
    }
  };
}

std::string explain_scales(const Operation& operation, const BlockRules& rules) {
  const Format& source = *operation.value;
  std::string text = fmt::format("amax {}\n", value_text(source, rules.amax()));
  for (const ScaleRule rule : {ScaleRule::kFloor, ScaleRule::kCeil, ScaleRule::kEven,
                               ScaleRule::kRceil, ScaleRule::kV11}) {
    if (operation.a.has_fine_scale() || rules.amax() == 0 || !source.is_finite(rules.amax())) break;
    const int scale = scale_under(rule, source, rules.amax(), *operation.a.element);
    text += line(name_of(rule),
                 fmt::format("2^{}, {}", scale - kE8m0.bias,
                             scale < 0 ? "below the smallest scale" : "code " + hex(kE8m0, scale)));
  }
  const Permitted& by_amax = rules.by_amax();
  const std::string permitted = rules.scales().text;
  text += line("permitted", permitted);
  if (by_amax.everything()) {
    const std::string plain = rules.scales_with_finite_elements().text;
    if (plain != permitted) text += line("but", "if no element is Inf or NaN, only " + plain);
  }
  if (const std::string warned = rules.warned_scales().text; !warned.empty())
    text += line("warns", warned);
  if (!rules.is_special() && rules.has_open_scale())
    text += choice_line(Permitted(by_amax).open(choice::kAmaxFloor));
  text += choice_line(by_amax) + clause_line(operation, by_amax.clause());
  if (!fails(by_amax.clause().level)) text += clause_line(operation, clause::kUsableScale);
  return text;
}

std::string explain_quantize(const Operation& operation, std::span<const std::string> typed) {
  const BlockInput input = parse_block_input(operation, typed, parse_value);
  QuantizeSteps steps(operation, input.tensor_scale);
  const std::vector<std::uint32_t> values(input.items.begin(), input.items.end());
  const BlockRules rules(steps, values);
  std::string text = explain_scales(operation, rules);
  const Bits scale = rules.scale_of_finite_values();
  const std::optional<Bits> divisor = steps.divisor(scale);
  if (!divisor) return text;
  text += fmt::format("\nUnder the scale {}:\n", code_text(*operation.a.block->scale, scale));
  for (const Bits value : values) {
    text += conversion_text(element_conversion(operation, *divisor, operation.rounding), value) +
            answer_text(operation, rules.elements(scale, value));
  }
  return text;
}

}  // namespace

constinit const Suite kQuantizeSuite{
    .rows = block_rows,
    .cases = quantize_cases,
    .row_judge = block_row_judge,
    .answerer = quantize_answerer,
    .row_features = conversion_features,
    .explain = explain_quantize,
    .pattern_sentence = block_pattern_sentence,
    .input_case = block_input_case,
    .signature = block_signature,
    .set_aside = set_aside_next_oddity,
    .map_axes = [](const Operation& operation) -> std::optional<MapAxes> {
      return MapAxes{
          operation.value, operation.a.block->scale, {1, operation.value->largest_code()}, true};
    },
    .declares =
        [](const Operation& operation, bool) {
          const char* source = operation.rule == ScaleRule::kV11 ? " (read second-hand)" : "";
          return std::pair<std::string, std::string>("Scale rule",
                                                     std::string(name_of(operation.rule)) + source);
        },
};

}  // namespace mxconform
