#include "suites/core/explanation.hpp"

#include <fmt/format.h>

#include "oracle/block.hpp"
#include "oracle/convert.hpp"
#include "oracle/dot_model.hpp"
#include "oracle/exact.hpp"
#include "oracle/limits.hpp"
#include "oracle/notation.hpp"
#include "oracle/quantize.hpp"
#include "oracle/quantize_steps.hpp"
#include "spec/conformance.hpp"
#include "suites/blocks/input.hpp"
#include "suites/elements/judge.hpp"
#include "suites/products/batch.hpp"

namespace mxconform {
namespace {

std::string line(std::string_view label, const std::string& text) {
  return fmt::format("  {:<10} {}\n", label, text);
}

std::string exact_text(const Exact& value) {
  if (!value.is_finite() || value.is_zero()) return decimal(value);
  const int zeros = static_cast<int>(lsb(value.significand));
  const Integer odd = value.significand >> zeros;
  if (msb(odd) >= 64) return fmt::format("about {}", decimal(value));
  return fmt::format("{}{} x 2^{}", value.negative ? "-" : "", odd.str(), value.exponent + zeros);
}

// Where the value lies among the numbers of the format.
std::string place_text(const Exact& value, const Format& format) {
  const Exact below = round_to_grid(value, format, Rounding::kTowardZero);
  const Exact above = round_away(value, format);
  const std::string beyond =
      compare_magnitudes(above, largest(format)) > 0
          ? fmt::format("; the largest {} is {}", format.name, decimal(largest(format)))
          : "";
  if (compare_magnitudes(below, value) == 0) return fmt::format("needs no rounding{}", beyond);
  return fmt::format("{} of the way from {} to {}{}", decimal((value - below) / (above - below)),
                     decimal(below), decimal(above), beyond);
}

std::string clause_line(const Operation& operation, const Clause& clause) {
  const Level level = level_for(operation, clause.level);
  return line("clause",
              fmt::format("{} ({}): {}", clause.number, name_of(level), clause.requirement));
}

std::string choice_line(const Permitted& permitted) {
  const Choice* choice = permitted.choice();
  return choice == nullptr ? ""
                           : line("open", fmt::format("{}: {} ...", choice->number, choice->topic));
}

std::string answer_text(const Operation& operation, const Permitted& permitted) {
  std::string text = line("permitted", permitted_text(permitted)) + choice_line(permitted);
  if (!permitted.everything()) text += clause_line(operation, permitted.clause());
  return text;
}

std::string explain_conversion(const Operation& operation, const Conversion& conversion,
                               Bits input) {
  Exact value = value_of(*conversion.from, input);
  std::string text =
      fmt::format("{} {}\n", conversion.from->name, value_text(*conversion.from, input));
  if (conversion.divisor) {
    value = value / value_of(kF32, *conversion.divisor);
    text += line("divided",
                 fmt::format("by {} is {}", decimal(kF32, *conversion.divisor), decimal(value)));
  }
  if (value.is_finite())
    text +=
        line("exactly", exact_text(value)) + line("rounding", place_text(value, *conversion.to));
  Permitted answer = permitted(conversion, input);
  const bool in_block = operation.kind == Kind::kQuantize;
  return text + answer_text(operation, answer.under(in_block ? clause::kBlockRounding
                                                             : clause_under_scale(
                                                                   conversion, &answer.clause())));
}

std::string explain_elements(const Operation& operation, std::span<const std::string> values) {
  Bits scale = 0;
  if (operation.kind == Kind::kScaledEncode) {
    if (values.size() < 2) throw InputError("scaled-encode takes values, then the scale");
    scale = parse_value(scale_format(operation), values.back());
    values = values.first(values.size() - 1);
  }
  if (values.empty()) throw InputError("give at least one value");
  const Conversion conversion = conversion_of(operation, scale);
  std::string text;
  for (const std::string& typed : values) {
    text += explain_conversion(operation, conversion, parse_value(*conversion.from, typed));
  }
  return text;
}

std::string explain_dequantize(const Operation& operation, const BlockInput& input) {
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

std::string explain_scales(const Operation& operation, const BlockInput& input,
                           const Permitted& by_amax) {
  QuantizeMaps maps(operation, input.tensor_scale);
  const std::vector<std::uint32_t> values(input.items.begin(), input.items.end());
  const BlockScales scales(operation, maps, values);
  const std::string permitted = scales.permitted().text;
  std::string text = line("permitted", permitted);
  if (by_amax.everything()) {
    const std::string plain = scales.permitted_with_finite_elements().text;
    if (plain != permitted) text += line("but", "if no element is Inf or NaN, only " + plain);
  }
  if (const std::string warned = scales.warned().text; !warned.empty())
    text += line("warns", warned);
  text += choice_line(by_amax) + clause_line(operation, by_amax.clause());
  if (!fails(by_amax.clause().level)) text += clause_line(operation, clause::kUsableScale);
  return text;
}

std::string explain_quantize(const Operation& operation, const BlockInput& input) {
  const Format& source = *operation.value;
  const BlockFormat& block = *operation.a.block;
  Bits amax = 0;
  for (const Bits value : input.items) amax = std::max(amax, value & source.magnitude_mask());
  std::string text = fmt::format("amax {}\n", value_text(source, amax));
  const Permitted scales = permitted_scale(operation, amax, input.tensor_scale);
  if (amax == 0 || !source.is_finite(amax)) return text + explain_scales(operation, input, scales);
  for (const ScaleRule rule :
       {ScaleRule::kFloor, ScaleRule::kCeil, ScaleRule::kEven, ScaleRule::kRceil}) {
    if (operation.a.is_nvfp4()) break;
    const int scale = scale_under(rule, source, amax, *block.element);
    text += line(name_of(rule),
                 fmt::format("2^{}, {}", scale - kE8m0.bias,
                             scale < 0 ? "below the smallest scale" : "code " + hex(kE8m0, scale)));
  }
  text += explain_scales(operation, input, scales);
  const Bits scale = scales.codes().empty() ? 0 : scales.codes().front();
  const std::optional<Bits> divisor = divisor_under(block, scale, input.tensor_scale);
  if (!divisor) return text;
  text += fmt::format("\nUnder the scale {}:\n", code_text(*block.scale, scale));
  for (const Bits value : input.items)
    text += explain_conversion(operation,
                               element_conversion(operation, *divisor, operation.rounding), value);
  return text;
}

std::string explain_affine(const Operation& operation, std::span<const std::string> values) {
  if (values.size() != (operation.has_offset ? 3 : 2)) {
    throw InputError("affine takes a value and a scale; to uint8, an offset too");
  }
  const Bits value = parse_value(*operation.value, values[0]);
  const Bits scale = parse_value(kF32, values[1]);
  const auto offset =
      operation.has_offset ? std::optional(parse_value(kF32, values[2])) : std::nullopt;
  const Exact exact = value_of(*operation.value, value) * value_of(kF32, scale) +
                      value_of(kF32, offset.value_or(0));
  return fmt::format("{} x {} + {} is {}\n", value_text(*operation.value, value),
                     decimal(kF32, scale), decimal(kF32, offset.value_or(0)), decimal(exact)) +
         answer_text(operation, affine(*operation.value, value, scale, offset));
}

std::string explain_packing(const Operand& operand) {
  std::string text;
  for (std::size_t i = 0; i < BlockFormat().size; ++i) {
    const std::size_t bit = bit_offset(operand.layout.packing, i);
    text += fmt::format("code {:>2} starts at bit {} of byte {}\n", i, bit % 8, bit / 8);
  }
  return text;
}

std::string explain_dot(const Operation& operation, const ProductBatch& batch) {
  const DotRow row = batch.row(0);
  const Accumulator accumulator = declared_accumulator(operation);
  const PermittedSums permitted = permitted_sums(operation, accumulator, row);
  const Exact sum = exact_dot(operation, row);
  std::string text = fmt::format("sum {}\n", decimal(sum));
  if (sum.is_finite() && !sum.is_zero())
    text += line("exactly", exact_text(sum)) + line("rounding", place_text(sum, *operation.value));
  text += line("permitted", permitted.text());
  if (!permitted.is_exact) {
    text += line("open", permitted.may_be_nan ? "MX 6.1: an intermediate may overflow"
                         : permitted.is_statistical
                             ? "MX 6.1: an intermediate may be rounded; the range is statistical"
                             : "MX 6.1: an intermediate may be rounded, or underflow");
  }
  if (!permitted.is_narrow)
    text += line("judged", "no: the range is as wide as such a sum is large");
  text += clause_line(operation, *permitted.clause);
  ModelledRow modelled(operation);
  modelled.load(row);
  const std::span<const Model> models =
      accumulator.model ? std::span<const Model>(&*accumulator.model, 1) : kModels;
  for (const Model& model : models) {
    if (model.takes(operation))
      text += line("model", fmt::format("{} gives {}", model.name,
                                        value_text(*operation.value, modelled.result(model))));
  }
  return text;
}

std::string explain_limits(const Format& format) {
  std::string text;
  for (const Limit& limit : limits_of(format)) {
    std::vector<std::string> values;
    for (const Bits value : limit.permitted) values.push_back(decimal(kF64, value));
    if (!values.empty()) text += fmt::format("{:<19} {}\n", limit.name, fmt::join(values, " or "));
  }
  return text + fmt::format("{}: {}\n", format.encoding_clause->number,
                            format.encoding_clause->requirement);
}

}  // namespace

std::string explain(const Operation& operation, const std::vector<std::string>& values) {
  switch (operation.kind) {
    case Kind::kEncode:
    case Kind::kDecode:
    case Kind::kScaledEncode:
      return explain_elements(operation, values);
    case Kind::kPack:
    case Kind::kUnpack:
      return explain_packing(operation.a);
    case Kind::kDequantize:
      return explain_dequantize(operation, parse_block_input(operation, values, parse_value));
    case Kind::kQuantize:
      return explain_quantize(operation, parse_block_input(operation, values, parse_value));
    case Kind::kAffine:
      return explain_affine(operation, values);
    case Kind::kLimits:
      return explain_limits(*operation.a.element);
    default:
      return explain_dot(operation, parse_product_input(operation, values));
  }
}

}  // namespace mxconform
