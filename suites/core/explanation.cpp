#include "suites/core/explanation.hpp"

#include <fmt/format.h>

#include "oracle/exact.hpp"
#include "oracle/notation.hpp"
#include "spec/conformance.hpp"

namespace mxconform {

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

std::string conversion_text(const Conversion& conversion, Bits input) {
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
  return text;
}

}  // namespace mxconform
