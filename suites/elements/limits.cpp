// The suite of limits: the constants that a library publishes.

#include "oracle/limits.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "oracle/notation.hpp"
#include "suites/core/row_order.hpp"
#include "suites/core/tape.hpp"

namespace mxconform {
namespace {

std::vector<std::string> decimals(const Limit& limit) {
  std::vector<std::string> values;
  for (const Bits value : limit.permitted) values.push_back(decimal(kF64, value));
  return values;
}

// Empty if that float64 is permitted.
std::optional<Example> fault_in(const Limit& limit, Bits published) {
  const Bits got = published == kF64.sign_bit() ? 0 : published;
  if (std::ranges::find(limit.permitted, got) != limit.permitted.end()) return std::nullopt;
  Example fault{.got = decimal(kF64, got), .permitted = decimals(limit)};
  fault.description = fmt::format("{} is {}, permitted {}", limit.name, fault.got,
                                  fmt::join(fault.permitted, " or "));
  return fault;
}

void judge_limits(const Format& format, Trial& trial) {
  const std::vector<Limit> limits = limits_of(format);
  trial.batch.clear(limits.size());
  Buffer& published =
      trial.batch.add_output(MXCONFORM_F64, sizeof(mxconform_limits) / sizeof(double));
  for (std::size_t i = 0; i < published.rows(); ++i) published.set(i, 0, kF64.nan_code());
  trial.call();

  std::uint64_t judged = 0;
  std::vector<std::string> faults;
  Example example{.site = trial.site(0)};
  for (std::size_t i = 0; i < limits.size(); ++i) {
    if (kF64.is_nan(published.get(i)) || limits[i].permitted.empty()) continue;
    ++judged;
    const std::optional<Example> fault = fault_in(limits[i], published.get(i));
    if (!fault) continue;
    faults.push_back(fault->description);
    if (faults.size() > 1) continue;
    example.got = fault->got;
    example.permitted = fault->permitted;
  }
  if (judged == 0)
    throw TargetError(fmt::format("it set none of the limits that {} has", format.name));
  trial.tally.counters["constants judged"] = judged;
  trial.tally.checked = 1;
  if (faults.empty()) return;
  trial.tally.wrong = 1;
  Finding& finding = trial.tally.blame(*format.encoding_clause, faults.size());
  finding.unit = "constants";
  example.description = fmt::to_string(fmt::join(faults, "; "));
  finding.example = example;
  finding.diagnosis = fmt::format("The other {} constants are right.", judged - faults.size());
}

std::vector<Case> limits_cases(const Declaration& declaration, std::uint64_t /*seed*/) {
  const Format* format = declaration.operation.a.element;
  const auto run = [format](Trial& trial) {
    while (trial.next()) judge_limits(*format, trial);
  };
  const auto list = [limits = limits_of(*format)](Rows rows, const RowSink& sink) {
    for (std::size_t i = 0; i < limits.size(); ++i) {
      if (!limits[i].permitted.empty()) rows.columns[0].items.push_back(i);
    }
    rows.resize(rows.columns[0].items.size());
    sink(rows);
  };
  return {taped({.name = "constants", .planned = 1, .run = run, .unit = "records", .list = list})};
}

RowJudge limits_row_judge(const Operation& operation, Tally& tally) {
  return {[&format = *operation.a.element, limits = limits_of(*operation.a.element),
           &tally](const Rows& rows) {
    for (std::size_t row = 0; row < rows.count; ++row, ++tally.checked) {
      const Bits number = rows["input"].items[row];
      if (number >= limits.size() || limits[number].permitted.empty()) {
        throw BadRow(rows.line(row), "input",
                     fmt::format("{} has no constant number {}", format.name, number));
      }
      std::optional<Example> fault = fault_in(limits[number], rows["output"].items[row]);
      if (!fault) continue;
      ++tally.wrong;
      Finding& finding = tally.blame(*format.encoding_clause);
      fault->site.index = rows.line(row);
      if (finding.takes_example(number)) finding.example = std::move(*fault);
    }
  }};
}

Answerer limits_answerer(const Operation& operation) {
  return [limits = limits_of(*operation.a.element)](Sheet& sheet) {
    for (std::size_t row = 0; row < sheet.rows.count; ++row) {
      const Limit& limit = limits[sheet.rows["input"].items[row]];
      Masked answer = exactly(kF64, limit.permitted[0]);
      for (const Bits value : limit.permitted) answer.widen(exactly(kF64, value));
      Cells(sheet.rows, "expected").set(row, answer);
      if (sheet.texts.empty()) continue;
      sheet.texts[row] = sheet.keep_text(
          {fmt::format("{} is {}", limit.name, fmt::join(decimals(limit), " or "))});
    }
  };
}

std::string explain_limits(const Operation& operation, std::span<const std::string> /*values*/) {
  const Format& format = *operation.a.element;
  std::string text;
  for (const Limit& limit : limits_of(format)) {
    if (!limit.permitted.empty())
      text += fmt::format("{:<19} {}\n", limit.name, fmt::join(decimals(limit), " or "));
  }
  return text + fmt::format("{}: {}\n", format.encoding_clause->number,
                            format.encoding_clause->requirement);
}

}  // namespace

constinit const Suite kLimitsSuite{
    .rows = [](const Operation&) { return Rows({{"input", &kByte}, {"output", &kF64, 1, true}}); },
    .cases = limits_cases,
    .row_judge = limits_row_judge,
    .answerer = limits_answerer,
    .row_features = conversion_features,
    .explain = explain_limits,

    .signature = [](const Operation&) { return std::string("limits -> f64"); },
};

}  // namespace mxconform
