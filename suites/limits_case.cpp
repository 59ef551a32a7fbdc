#include "suites/limits_case.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "oracle/limits.hpp"
#include "oracle/notation.hpp"
#include "suites/tape.hpp"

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
    const Limit& limit = limits[i];
    const Bits got = published.get(i) == kF64.sign_bit() ? 0 : published.get(i);
    if (kF64.is_nan(got) || limit.permitted.empty()) continue;
    ++judged;
    if (std::ranges::find(limit.permitted, got) != limit.permitted.end()) continue;
    std::vector<std::string> permitted;
    for (const Bits value : limit.permitted) permitted.push_back(decimal(kF64, value));
    faults.push_back(fmt::format("{} is {}, permitted {}", limit.name, decimal(kF64, got),
                                 fmt::join(permitted, " or ")));
    if (faults.size() > 1) continue;
    example.got = decimal(kF64, got);
    example.permitted = permitted;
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
