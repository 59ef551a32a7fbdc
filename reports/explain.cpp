#include "reports/explain.hpp"

#include <fmt/format.h>

#include "oracle/convert.hpp"
#include "oracle/exact.hpp"
#include "oracle/limits.hpp"
#include "oracle/notation.hpp"
#include "spec/conformance.hpp"
#include "suites/element_judge.hpp"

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

std::string answer_text(const Operation& operation, const Permitted& permitted) {
  const Clause& clause = permitted.clause();
  const Level level = clause.level == Level::kMust && !is_bound_by_specification(operation)
                          ? Level::kDeclaration
                          : clause.level;
  std::string text = line("permitted", permitted_text(permitted));
  if (const Choice* choice = permitted.choice())
    text += line("open", fmt::format("{}: {} ...", choice->number, choice->topic));
  if (!permitted.everything())
    text += line("clause",
                 fmt::format("{} ({}): {}", clause.number, name_of(level), clause.requirement));
  return text;
}

std::string explain_conversion(const Operation& operation, const Conversion& conversion,
                               const std::string& typed) {
  const Bits input = parse_value(*conversion.from, typed);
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
  return text + answer_text(operation, permitted(conversion, input));
}

std::string explain_elements(const Operation& operation, std::span<const std::string> values) {
  Bits scale = 0;
  if (operation.kind == Kind::kScaledEncode) {
    if (values.size() < 2) throw InputError("scaled-encode takes values, then the scale");
    scale = parse_value(scale_format(operation), values.back());
    values = values.first(values.size() - 1);
  }
  if (values.empty()) throw InputError("give at least one value");
  std::string text;
  for (const std::string& typed : values)
    text += explain_conversion(operation, conversion_of(operation, scale), typed);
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
    case Kind::kLimits:
      return explain_limits(*operation.a.element);
    default:
      throw InputError(fmt::format("there is nothing to explain for {}", name_of(operation.kind)));
  }
}

}  // namespace mxconform
