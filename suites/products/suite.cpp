#include "suites/products/suite.hpp"

#include <fmt/core.h>

#include "oracle/dot_model.hpp"
#include "oracle/exact.hpp"
#include "oracle/notation.hpp"
#include "suites/core/explanation.hpp"
#include "suites/core/row_order.hpp"
#include "suites/core/set_aside.hpp"
#include "suites/diagnosis/product_pattern.hpp"

namespace mxconform {
namespace {

// Rows of equal terms fill the adder: to its top, or to some power of two.
void add_carries(const Column& a, const Column& b, const Column& expected, std::size_t row,
                 RowFeatures& features) {
  const Bits left = a.cell(row)[0];
  const Bits right = b.cell(row)[0];
  if (std::ranges::count(a.cell(row), left) < std::ssize(a.cell(row)) / 2 ||
      std::ranges::count(b.cell(row), right) < std::ssize(b.cell(row)))
    return;
  const Bits result = expected.items[row];
  features.add(kMedium, "binade of the sum", exponent_of(*expected.format, result),
               expected.format->is_negative(result));
  const Bits last = a.cell(row).back();
  if (class_of(*a.format, left) == kLargest && class_of(*a.format, last) == kLargest &&
      class_of(*b.format, right) == kLargest)
    features.add(kExtreme, "fullest sum", left, last, right);
}

void product_features(const Rows& sheet, std::size_t row, RowFeatures& features) {
  const std::size_t case_number = features.case_number;
  const Column& expected = sheet["expected"];
  const Column& a = sheet["a"];
  const Column& b = sheet["b"];
  const Bits result = signed_class(*expected.format, expected.items[row]);
  Bits scale_classes = 0;
  bool has_even_scales = true;
  for (const Column& column : sheet.inputs()) {
    if (column.name != "a_scale" && column.name != "b_scale") continue;
    has_even_scales &= std::ranges::min(column.cell(row)) == std::ranges::max(column.cell(row));
    scale_classes = 8 * scale_classes + class_of(*column.format, column.cell(row)[0]);
    features.add(kFine, "scale", &column - sheet.columns.data(), column.cell(row)[0]);
  }
  features.add(kCoarse, "classes of sum and scales", case_number, result, scale_classes);
  add_carries(a, b, expected, row, features);
  Bits terms = 0;
  Bits negatives = 0;
  for (std::size_t k = 0; k < a.width; ++k) {
    const Bits left = a.cell(row)[k];
    const Bits right = b.cell(row)[k];
    if (left == 0 && right == 0) continue;
    features.add(kCoarse, "classes of factors", case_number, class_of(*a.format, left),
                 class_of(*b.format, right));
    if (left == 0 || right == 0) continue;
    features.add(kMedium, "position", case_number, k);
    features.add(kFine, "code of a", case_number, left);
    features.add(kFine, "code of b", case_number, right);
    ++terms;
    negatives += a.format->is_negative(left) != b.format->is_negative(right) ? 1 : 0;
  }
  // One term against all others: a chain that borrows or cancels, by its length and its scales.
  if (terms > 1 && (negatives == 1 || negatives == terms - 1))
    features.add(kCoarse, "chain", case_number, terms, negatives, has_even_scales);
}

std::string explain_dot(const Operation& operation, std::span<const std::string> typed) {
  const ProductBatch batch = parse_product_input(operation, typed);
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

std::string product_signature(const Operation& operation) {
  if (operation.kind == Kind::kGemm || !operation.a.has_plain_blocks() ||
      !operation.b.has_plain_blocks() || operation.a.block->length != operation.b.block->length ||
      operation.has_tensor_scale)
    return "";
  return fmt::format("block u8,u8,u8,u8{} -> {}",
                     operation.addend != nullptr ? "," + type_name(*operation.addend) : "",
                     type_name(*operation.value));
}

std::pair<std::string, std::string> declared_precision(const Operation& operation,
                                                       bool is_lenient) {
  const std::string name = !operation.accumulate.empty() ? operation.accumulate
                           : is_lenient
                               ? "none declared"
                               : "none declared, so held to the default of 13 fraction bits";
  return {"Accumulator", operation.promote == 0
                             ? name
                             : fmt::format("{}, promoted every {}", name, operation.promote)};
}

}  // namespace

constinit const Suite kProductSuite{
    .rows = product_rows,
    .cases = product_cases,
    .row_judge = product_row_judge,
    .answerer = product_answerer,
    .row_features = product_features,
    .explain = explain_dot,
    .pattern_sentence = product_pattern_sentence,
    .input_case = product_input_case,
    .signature = product_signature,
    .set_aside = set_aside_next_oddity,
    .declares = declared_precision,
    .has_input_patterns = false,
};

}  // namespace mxconform
