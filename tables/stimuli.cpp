#include "tables/stimuli.hpp"

#include <algorithm>

#include "oracle/limits.hpp"
#include "suites/elements/inputs.hpp"
#include "suites/plan.hpp"

namespace mxconform {
namespace {

// These vary where an input stands and how it is passed, which a row does not say.
constexpr std::string_view kCasesOfPlacement[] = {
    "lanes", "tails", "alone", "float-state", "properties", "tensor-properties", "whole-tiles"};
// Its 4 million rows would repeat 28 inputs.
constexpr std::string_view kCaseOfRepeats = "small-odds";

class InputLister : public Target {
 public:
  InputLister(Rows blank, std::function<void(const Rows&)> sink)
      : rows_(std::move(blank)), sink_(std::move(sink)) {}

  bool answers() const override { return false; }
  void begin(std::uint64_t /*index*/) override {}
  void sweep(mxconform_sweep& /*sweep*/) override {}
  std::size_t scale_offset(ScaleTable /*table*/, std::size_t /*row*/,
                           std::size_t /*block*/) override {
    return 0;
  }

  void call(Batch& batch) override {
    rows_.resize(batch.inputs().front().rows());
    for (std::size_t i = 0; i < batch.inputs().size(); ++i) {
      const Buffer& operand = batch.inputs()[i];
      std::vector<Bits>& items = rows_.columns[i].items;
      if (operand.rows() == rows_.count) {
        operand.read<Bits>(items);
      } else {
        std::ranges::fill(items, operand.get(0));
      }
    }
    sink_(rows_);
  }

 private:
  Rows rows_;
  std::function<void(const Rows&)> sink_;
};

Rows constants_of(const Operation& operation, Rows rows) {
  const std::vector<Limit> limits = limits_of(*operation.a.element);
  for (std::size_t i = 0; i < limits.size(); ++i) {
    if (!limits[i].permitted.empty()) rows.columns[0].items.push_back(i);
  }
  rows.resize(rows.columns[0].items.size());
  return rows;
}

}  // namespace

Stimuli::Stimuli(const Operation& operation, std::uint64_t seed, std::size_t length, Tier asked)
    : operation_(operation), blank_(rows_of(operation)) {
  if (asked == Tier::kDeep)
    throw InputError("tier deep is too large for a table; use quick or full");
  if (asked == Tier::kFull && operation.rounding == Rounding::kStochastic)
    throw InputError("stochastic rounding has tables at tier quick only");
  if (operation.is_product()) blank_.set_length(length);
  Declaration declaration{operation};
  // A result of a gemm is the dot product of two of its rows.
  if (operation.is_product()) declaration.operation.kind = Kind::kDot;
  const bool is_element = operation.is_elementwise();
  if (!is_element && operation.kind != Kind::kLimits)
    declaration.shapes.length = {blank_.length, blank_.length};

  for (Case& planned : plan_cases(declaration, seed)) {
    if (std::ranges::count(kCasesOfPlacement, planned.name) > 0 || planned.name == kCaseOfRepeats)
      continue;
    if (!is_element || planned.name != "every-input" || planned.tier != Tier::kFull) {
      cases_.push_back(std::move(planned));
      continue;
    }
    swept_scales_ = scales_of(operation, seed);
    swept_scales_.resize(planned.planned >> operation.value->bits);
  }
}

void Stimuli::list(Tier tier, const Sink& sink) const {
  Batch batch;
  for (std::size_t number = 0; number < cases_.size(); ++number) {
    const Case& planned = cases_[number];
    if (planned.tier != tier) continue;
    if (operation_.kind == Kind::kLimits) return sink(constants_of(operation_, blank_), number);
    InputLister lister(blank_, [&](const Rows& rows) { sink(rows, number); });
    Tally unused;
    Trial trial({0, planned.indices}, lister, batch, unused);
    planned.run(trial);
  }
}

std::uint64_t Stimuli::count(Tier tier) const {
  std::uint64_t rows = 0;
  for (const Case& planned : cases_) rows += planned.tier == tier ? planned.planned : 0;
  return rows;
}

}  // namespace mxconform
