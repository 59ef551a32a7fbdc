#include "suites/elements/affine.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "oracle/block.hpp"
#include "oracle/exact.hpp"
#include "oracle/notation.hpp"
#include "suites/core/choice_log.hpp"
#include "suites/core/explanation.hpp"
#include "suites/core/row_order.hpp"
#include "suites/diagnosis/pattern.hpp"

namespace mxconform {
namespace {

struct AffineInput {
  Bits value;
  Bits scale;
  Bits offset;
};

AffineInput input_in(const Rows& rows, std::size_t row) {
  return {rows["input"].items[row], rows["scale"].items[row], rows.item("offset", row, 0)};
}

Permitted permitted_affine(const Operation& operation, const AffineInput& input) {
  return affine(*operation.value, input.value, input.scale,
                operation.has_offset ? std::optional(input.offset) : std::nullopt);
}

void judge_affine(const Operation& operation, const AffineInput& input, Bits code, const Site& site,
                  ChoiceLog& choices, Tally& tally) {
  const Format& source = *operation.value;
  const Permitted permitted = permitted_affine(operation, input);
  const auto input_text = [&] {
    return fmt::format("{},{}{}", hex(source, input.value), hex(kF32, input.scale),
                       operation.has_offset ? "," + hex(kF32, input.offset) : "");
  };
  tally.checked += permitted.everything() ? 0 : 1;
  tally.leave_unjudged(permitted.everything() ? 1 : 0);
  if (permitted.contains(code)) {
    if (permitted.choice() != nullptr) choices.note(permitted, code, 1, input_text);
    return;
  }
  ++tally.wrong;
  Finding& finding = tally.blame(permitted.clause());
  finding.pattern.narrow(pattern_of(source, {input.value, input.value}, permitted, code));
  if (!finding.takes_example(input.value & source.magnitude_mask())) return;
  finding.example = {input_text(), hex(permitted.format(), code), permitted_list(permitted),
                     fmt::format("{} x {}{} gave {}, permitted {}", value_text(source, input.value),
                                 decimal(kF32, input.scale),
                                 operation.has_offset ? " + " + decimal(kF32, input.offset) : "",
                                 code_text(permitted.format(), code), permitted_text(permitted)),
                     site};
}

// The one right code for all of `values`, if the oracle shows at both ends that there is one: the
// result is monotonic in the value. Most rows of an ordered case are tiny, or clamped.
std::optional<Bits> shared_code(const Operation& operation, std::span<const Bits> values,
                                Bits scale, Bits offset) {
  const Format& source = *operation.value;
  const auto [least, most] = std::ranges::minmax(values);
  if (values.size() <= 2 || source.is_negative(least) != source.is_negative(most) ||
      !source.is_finite(most))
    return std::nullopt;
  const Permitted first = permitted_affine(operation, {least, scale, offset});
  const Permitted last = permitted_affine(operation, {most, scale, offset});
  if (first != last || first.codes().size() != 1 || first.choice() != nullptr) return std::nullopt;
  return first.codes().front();
}

RowJudge affine_row_judge(const Operation& operation, Tally& tally) {
  return {[&operation, &tally, choices = ChoiceLog(tally)](const Rows& rows) mutable {
    for (std::size_t row = 0; row < rows.count; ++row) {
      judge_affine(operation, input_in(rows, row), rows["output"].items[row],
                   {.index = rows.line(row)}, choices, tally);
    }
  }};
}

Rows affine_rows(const Operation& operation) {
  std::vector<Column> columns{{"input", operation.value}, {"scale", &kF32}};
  if (operation.has_offset) columns.push_back({"offset", &kF32});
  columns.push_back({"output", operation.has_offset ? &kWholeUint8 : &kWholeInt8, 1, true});
  return Rows(columns);
}

Answerer affine_answerer(const Operation& operation) {
  return [&operation](Sheet& sheet) {
    for (std::size_t row = 0; row < sheet.rows.count; ++row) {
      const Permitted permitted = permitted_affine(operation, input_in(sheet.rows, row));
      Cells(sheet.rows, "expected").set(row, masked(permitted));
      if (!sheet.texts.empty()) sheet.texts[row] = sheet.keep_text(permitted_list(permitted));
    }
  };
}

std::string explain_affine(const Operation& operation, std::span<const std::string> values) {
  if (values.size() != (operation.has_offset ? 3 : 2))
    throw InputError("affine takes a value and a scale; to uint8, an offset too");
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

}  // namespace

void AffineCaller::list(const Plan& /*plan*/, const AffineTensor& tensor, Random& /*random*/,
                        Rows& rows, const RowSink& sink) {
  rows.resize(tensor.shape.rows);
  rows.put("input", tensor.values);
  rows.put("scale", tensor.scales);
  rows.put("offset", tensor.offsets);
  sink(rows);
}

void AffineCaller::call_and_judge(const AffineTensor& tensor, Random& random) {
  const Operation& operation = declaration_.operation;
  const auto [rows, length] = tensor.shape;
  const Placement dense = plain_placement(declaration_.shapes);
  const auto place = [&] {
    return tensor.is_awkward ? awkward_placement(declaration_.shapes, random) : dense;
  };
  Batch& batch = trial_.batch;
  batch.clear(length);
  batch.independent_rows = rows;
  batch.add_input(type_of(*operation.value), rows, length, place()).write<Bits>(tensor.values);
  batch.add_input(MXCONFORM_F32, rows, 1, dense).write<Bits>(tensor.scales);
  if (operation.has_offset)
    batch.add_input(MXCONFORM_F32, rows, 1, dense).write<Bits>(tensor.offsets);
  const Buffer& codes = batch.add_output(MXCONFORM_U8, rows, length, place());
  trial_.call();

  ChoiceLog choices(trial_.tally);
  for (std::size_t row = 0; row < rows; ++row) {
    const std::span own = std::span(tensor.values).subspan(row * length, length);
    const std::optional<Bits> shared =
        shared_code(operation, own, tensor.scales[row], tensor.offsets[row]);
    for (std::size_t column = 0; column < length; ++column) {
      if (codes.get(row, column) == shared) {
        ++trial_.tally.checked;
        continue;
      }
      judge_affine(operation, {own[column], tensor.scales[row], tensor.offsets[row]},
                   codes.get(row, column), trial_.site(row), choices, trial_.tally);
    }
  }
}

constinit const Suite kAffineSuite{
    .rows = affine_rows,
    .cases = affine_cases,
    .row_judge = affine_row_judge,
    .answerer = affine_answerer,
    .row_features = conversion_features,
    .explain = explain_affine,
    .pattern_sentence =
        [](const Operation& operation, const Pattern& pattern) {
          return pattern_sentence("wrong input", pattern, *operation.value);
        },
    .input_case = affine_input_case,
};

}  // namespace mxconform
