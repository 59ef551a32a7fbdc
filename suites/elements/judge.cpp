#include "suites/elements/judge.hpp"

#include <fmt/core.h>

#include <utility>

#include "oracle/notation.hpp"
#include "suites/core/digest.hpp"
#include "suites/diagnosis/pattern.hpp"

namespace mxconform {

const Format& scale_format(const Operation& operation) {
  return operation.scale_type == ScaleType::kCode ? kE8m0 : kF32;
}

ElementJudge::ElementJudge(const Operation& operation, Bits scale, Tally& tally,
                           std::function<Site(Bits)> site_of, std::optional<PermittedMap> map)
    : operation_(operation),
      scale_(scale),
      conversion_(conversion_of(operation, scale)),
      map_(map ? std::move(*map) : PermittedMap(conversion_)),
      tally_(tally),
      choices_(tally),
      site_of_(std::move(site_of)) {}

std::string ElementJudge::input_text(Bits input) const {
  return hex(*conversion_.from, input) +
         (conversion_.divisor ? "," + hex(scale_format(operation_), scale_) : "");
}

Finding* ElementJudge::judge_closely(InputRange inputs, Bits output, const Permitted& permitted) {
  const std::uint64_t count = inputs.last - inputs.first + 1;
  const Clause* broken = permitted.broken_by(output);
  const bool is_judged = broken != nullptr || !permitted.everything();
  tally_.checked += is_judged ? count : 0;
  tally_.leave_unjudged(is_judged ? 0 : count);
  if (broken == nullptr) {
    if (permitted.choice() != nullptr)
      choices_.note(permitted, output, count, [&] { return input_text(inputs.first); });
    return nullptr;
  }
  tally_.wrong += count;
  Finding& finding = tally_.blame(clause_under_scale(conversion_, broken), count);
  finding.digest_new(digest_of_run(inputs, scale_, output));
  const Format& from = *conversion_.from;
  const Pattern pattern =
      at_site(pattern_of(from, inputs, permitted, output), site_of_(inputs.first));
  const bool has_scale_code = conversion_.divisor && operation_.scale_type == ScaleType::kCode;
  finding.pattern.narrow(has_scale_code ? under_scale(pattern, scale_) : pattern);
  const Bits smallest_first =
      (inputs.first & from.magnitude_mask()) * 2 + (from.is_negative(inputs.first) ? 1 : 0);
  if (finding.takes_example(smallest_first)) {
    const std::string scale =
        conversion_.divisor ? " / " + value_text(scale_format(operation_), scale_) : "";
    finding.example = {
        input_text(inputs.first), hex(*conversion_.to, output), permitted_list(permitted),
        fmt::format("{}{} gave {}, permitted {}", value_text(from, inputs.first), scale,
                    code_text(*conversion_.to, output), permitted_text(permitted)),
        site_of_(inputs.first)};
  }
  return &finding;
}

}  // namespace mxconform
