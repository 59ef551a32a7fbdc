#include "tables/stimuli.hpp"

#include "suites/plan.hpp"

namespace mxconform {

Stimuli::Stimuli(const Operation& operation, std::uint64_t seed, std::size_t length, Tier asked)
    : blank_(suite_of(operation).rows(operation)) {
  if (asked == Tier::kDeep)
    throw InputError("tier deep is too large for a table; use quick or full");
  if (asked == Tier::kFull && operation.rounding == Rounding::kStochastic)
    throw InputError("stochastic rounding has tables at tier quick only");
  if (blank_.usual_length != 0) blank_.set_length(length);
  Declaration declaration{.operation = operation, .is_table = true};
  declaration.shapes.length = {blank_.length, blank_.length};
  for (Case& planned : plan_cases(declaration, seed)) {
    if (planned.tier == Tier::kFull && !planned.swept_scales.empty()) {
      swept_scales_ = planned.swept_scales;
    } else if (planned.list) {
      cases_.push_back(std::move(planned));
    }
  }
}

void Stimuli::list(Tier tier, const Sink& sink) const {
  for (std::size_t number = 0; number < cases_.size(); ++number) {
    if (cases_[number].tier == tier)
      cases_[number].list(blank_, [&](const Rows& rows) { sink(rows, number); });
  }
}

std::uint64_t Stimuli::count(Tier tier) const {
  std::uint64_t rows = 0;
  for (const Case& planned : cases_) rows += planned.tier == tier ? planned.planned : 0;
  return rows;
}

}  // namespace mxconform
