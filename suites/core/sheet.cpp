#include "suites/core/sheet.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace mxconform {
namespace {

struct OutputNames {
  std::string_view output;
  std::string_view expected;
  std::string_view mask;
};

constexpr OutputNames kOutputNames[] = {{"output", "expected", "mask"},
                                        {"scale", "expected_scale", "scale_mask"},
                                        {"amax", "expected_amax", "amax_mask"},
                                        {"reciprocal", "expected_reciprocal", "reciprocal_mask"}};

}  // namespace

Masked any_nan(const Format& format) {
  if (format.is_wide()) return {format.nan_code(), format.infinity_code()};
  Masked all = exactly(format, format.nan_code());
  for (Bits code = 0; code <= format.last_code(); ++code) {
    if (format.is_nan(code)) all.widen(exactly(format, code));
  }
  return all;
}

Masked masked(const Permitted& permitted) {
  if (permitted.codes().empty() && !permitted.any_nan()) return {};
  const Format& format = permitted.format();
  Masked all = permitted.codes().empty() ? any_nan(format) : exactly(format, permitted.codes()[0]);
  for (const Bits code : permitted.codes()) all.widen(exactly(format, code));
  if (permitted.any_nan()) all.widen(any_nan(format));
  return all;
}

Sheet::Sheet(const Rows& blank, bool wants_texts) : rows(blank) {
  std::vector<Column>& columns = rows.columns;
  columns.resize(blank.inputs().size());
  const std::span outputs = std::span(blank.columns).subspan(columns.size());
  for (const Column& output : outputs) {
    const OutputNames& names = *std::ranges::find(kOutputNames, output.name, &OutputNames::output);
    for (const std::string_view name : {names.expected, names.mask})
      columns.emplace_back(output).name = name;
    if (!output.is_range) continue;
    for (const std::string_view name : {"lowest", "highest"})
      columns.emplace_back(output).name = name;
  }
  if (wants_texts && outputs[0].width == 1 && outputs[0].elements_each == 0)
    text_name = outputs.size() > 1 ? "permitted_scale" : "permitted";
}

void Sheet::clear_texts() {
  kept_.clear();
  texts.resize(text_name.empty() ? 0 : rows.count);
}

const std::string* Sheet::keep_text(std::vector<std::string> results) {
  // A bare "nan" would be read as a missing number.
  std::ranges::replace(results, "nan", "any-nan");
  return &kept_.emplace_back(fmt::to_string(fmt::join(results, " ")));
}

bool is_answer_column(std::string_view name) {
  return name == "lowest" || name == "highest" || name == "permitted" ||
         name == "permitted_scale" ||
         std::ranges::any_of(kOutputNames, [&](const OutputNames& names) {
           return name == names.expected || name == names.mask;
         });
}

}  // namespace mxconform
