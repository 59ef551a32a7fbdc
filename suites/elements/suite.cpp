#include "suites/elements/suite.hpp"

#include <fmt/core.h>

#include <map>

#include "oracle/notation.hpp"
#include "suites/core/explanation.hpp"
#include "suites/core/row_order.hpp"
#include "suites/diagnosis/pattern.hpp"
#include "suites/elements/call.hpp"

namespace mxconform {
namespace {

// Enough for +Inf and -Inf. A model that asserts on NaN crashes on millions.
constexpr std::size_t kMostSetAsideAlone = 2;

constexpr Format kWord{"u32", 32, 1, 31, -30, Encoding::kUnsigned, kNoSpecials};

Rows element_rows(const Operation& operation) {
  const Conversion conversion = conversion_of(operation);
  std::vector<Column> columns{{"input", conversion.from}};
  if (conversion.divisor)
    columns.push_back({.name = "scale", .format = &scale_format(operation), .is_shared = true});
  if (operation.takes_random_words()) columns.push_back({"random", &kWord});
  columns.push_back({"output", conversion.to, 1, true});
  return Rows(columns);
}

Answerer element_answerer(const Operation& operation) {
  return [&operation, by_scale = std::map<Bits, PermittedMap>()](Sheet& sheet) mutable {
    Rows& rows = sheet.rows;
    const Cells cells(rows, "expected");
    const std::vector<Bits>& inputs = rows.columns[0].items;
    const Column* scales = rows.find("scale");
    const auto scale_of = [&](std::size_t row) {
      return scales == nullptr ? 0 : scales->items[row];
    };
    std::map<const Permitted*, const std::string*> texts;
    for (std::size_t row = 0, end = 0; row < rows.count; row = end) {
      const Bits scale = scale_of(row);
      auto map = by_scale.find(scale);
      if (map == by_scale.end())
        map = by_scale.try_emplace(scale, conversion_of(operation, scale)).first;
      const PermittedMap::Span span = map->second.at(inputs[row]);
      while (end < rows.count && span.contains(inputs[end]) && scale_of(end) == scale) ++end;
      cells.fill(row, end - row, masked(*span.permitted));
      if (sheet.texts.empty()) continue;
      const std::string*& text = texts[span.permitted];
      if (text == nullptr) text = sheet.keep_text(permitted_list(*span.permitted));
      std::fill_n(&sheet.texts[row], end - row, text);
    }
  };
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
    const Bits input = parse_value(*conversion.from, typed);
    Permitted answer = permitted(conversion, input);
    answer.under(clause_under_scale(conversion, &answer.clause()));
    text += conversion_text(conversion, input) + answer_text(operation, answer);
  }
  return text;
}

std::string element_signature(const Operation& operation) {
  const Conversion conversion = conversion_of(operation);
  return fmt::format("value {}{}{} -> {}", type_name(*conversion.from),
                     conversion.divisor ? "," + type_name(scale_format(operation)) : "",
                     operation.takes_random_words() ? ",u32" : "", type_name(*conversion.to));
}

// The inputs that an assertion would refuse along with `input`.
std::vector<InputRange> refused_with(const Conversion& conversion, Bits input) {
  const Format& from = *conversion.from;
  const Format& to = *conversion.to;
  if (from.encoding != Encoding::kSignMagnitude || !from.has_minus_zero()) return {{input, input}};
  if (from.is_negative(input) && to.sign_bit() == 0) return {{from.sign_bit(), from.last_code()}};

  const auto start_of = [&](int exponent) {
    return static_cast<Bits>(std::max(exponent + from.bias, 1)) << from.mantissa_bits;
  };
  const Bits magnitude = input & from.magnitude_mask();
  InputRange range{magnitude & ~from.mantissa_mask(), magnitude | from.mantissa_mask()};
  if (!from.is_finite(input)) {
    range = {from.largest_code() + 1, from.magnitude_mask()};
  } else if (magnitude >= start_of(to.emax())) {
    range = {start_of(to.emax()), from.magnitude_mask()};
  } else if (magnitude < start_of(from.emin())) {
    range = {0, start_of(from.emin()) - 1};
  } else if (magnitude < start_of(to.emin())) {
    range = {0, start_of(to.emin()) - 1};
  }
  return {range, {range.first | from.sign_bit(), range.last | from.sign_bit()}};
}

bool set_aside_input(std::string_view typed, Declaration& declaration) {
  const Operation& operation = declaration.operation;
  // A frequency is judged from a whole batch.
  if (typed.empty() || operation.rounding == Rounding::kStochastic) return false;
  const Conversion conversion = conversion_of(operation);
  const Bits input = parse_bits(kF64, split(typed, ',').front());
  std::vector<InputRange>& ranges = declaration.set_aside;
  if (!ranges.empty() && input == stand_in(declaration)) {
    ranges.clear();
    return false;
  }
  if (ranges.size() < kMostSetAsideAlone) {
    ranges.push_back({input, input});
  } else {
    std::ranges::copy(refused_with(conversion, input), std::back_inserter(ranges));
  }
  return true;
}

std::optional<MapAxes> element_map_axes(const Operation& operation) {
  const Conversion conversion = conversion_of(operation);
  if (conversion.divisor) return std::nullopt;
  return MapAxes{conversion.from, conversion.to, {0, conversion.from->last_code()}};
}

}  // namespace

constinit const Suite kElementSuite{
    .rows = element_rows,
    .cases = element_cases,
    .row_judge = element_row_judge,
    .answerer = element_answerer,
    .row_features = conversion_features,
    .explain = explain_elements,
    .pattern_sentence =
        [](const Operation& operation, const Pattern& pattern) {
          return pattern_sentence("wrong input", pattern, *conversion_of(operation).from);
        },
    .input_case = element_input_case,
    .signature = element_signature,
    .set_aside = set_aside_input,
    .map_axes = element_map_axes,
};

}  // namespace mxconform
