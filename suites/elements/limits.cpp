#include "suites/elements/limits.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "oracle/notation.hpp"
#include "suites/core/tape.hpp"

namespace mxconform {
namespace {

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

}  // namespace

std::optional<Example> fault_in(const Limit& limit, Bits published) {
  const Bits got = published == kF64.sign_bit() ? 0 : published;
  if (std::ranges::find(limit.permitted, got) != limit.permitted.end()) return std::nullopt;
  Example fault{.got = decimal(kF64, got)};
  for (const Bits value : limit.permitted) fault.permitted.push_back(decimal(kF64, value));
  fault.description = fmt::format("{} is {}, permitted {}", limit.name, fault.got,
                                  fmt::join(fault.permitted, " or "));
  return fault;
}

Case limits_case(const Declaration& declaration) {
  return taped({.name = "constants",
                .planned = 1,
                .run =
                    [format = declaration.operation.a.element](Trial& trial) {
                      while (trial.next()) judge_limits(*format, trial);
                    },
                .unit = "records"});
}

}  // namespace mxconform
