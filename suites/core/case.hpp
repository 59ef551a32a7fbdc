// A case is a numbered sequence of batches, and a judge. A slice is a range of those numbers.
#pragma once

#include <mxconform/adapter.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "spec/operation.hpp"
#include "suites/core/batch.hpp"
#include "suites/core/random.hpp"
#include "suites/core/rows.hpp"
#include "suites/core/tally.hpp"

namespace mxconform {

enum class Tier { kQuick, kFull, kDeep };

template <>
struct Names<Tier> {
  static constexpr std::string_view kValues[] = {"quick", "full", "deep"};
};

// What an adapter says of one operation.
struct Declaration {
  Operation operation;
  mxconform_shapes shapes{};
  std::size_t batch = 0;
  bool finds_steps = false;  // it has a `sweep`
  bool on_device = false;
  bool is_table = false;  // its cases are only to list their inputs
  // Inputs on which it has crashed. They are neither given nor judged. For blocks and products
  // these are ranges of Oddity.
  std::vector<InputRange> set_aside;
};

bool is_set_aside(const Declaration& declaration, Bits input);

// The counter of those inputs.
inline constexpr const char* kSetAside = "set aside";

// The target reported an error, or broke its side of the interface.
class TargetError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// One operation of the implementation under test.
class Target {
 public:
  virtual ~Target() = default;
  virtual void begin(std::uint64_t index) = 0;
  virtual void call(Batch& batch) = 0;
  virtual void sweep(mxconform_sweep& sweep) = 0;
  virtual std::size_t scale_offset(ScaleTable table, std::size_t row, std::size_t block) = 0;
};

struct IndexRange {
  std::uint64_t first = 0;
  std::uint64_t end = 0;
};

// A slice being run: `while (trial.next()) { fill trial.batch; trial.call(); judge into
// trial.tally; }`
class Trial {
 public:
  Trial(IndexRange range, Target& target, Batch& batch, Tally& tally)
      : target(target), batch(batch), tally(tally), range_(range), next_(range.first) {}

  bool next();
  std::uint64_t index() const { return next_ - 1; }
  IndexRange range() const { return range_; }

  // Calls the target with the batch, then checks the guard bytes and that the inputs are unchanged.
  void call();
  void check_guards();
  // Puts the batch's outputs in the digest of each finding whose judge has not put its own there.
  // Done at the end of each index; a case with several calls in one index does it after each.
  void digest_outputs();
  // Of a row of the current batch.
  Site site(std::size_t position) const;

  Target& target;
  Batch& batch;
  Tally& tally;

 private:
  IndexRange range_;
  std::uint64_t next_;
};

using RowSink = std::function<void(const Rows&)>;

// Picoseconds for each unit, roughly as `reference` takes them. They need only rank the cases.
enum Cost : std::uint64_t {
  kSweptOnDevice = 1,
  kSweptInput = 333,
  kListedInput = 50'000,
  kSweptRow = 150'000,  // a block, or a product's result
  kListedRow = 1'000'000,
  kPropertyTrial = 200'000'000,
};

inline constexpr const char* kTrialUnit = "trials";

struct Case {
  std::string name;
  Tier tier = Tier::kQuick;
  // How many of `unit` it judges, worked out apart from the judging, which must agree.
  std::uint64_t planned = 0;
  std::uint64_t indices = 1;
  std::function<void(Trial&)> run;
  std::string unit = "inputs";
  std::uint64_t indices_per_slice = ~std::uint64_t{0};
  // Judges what only the whole case shows, once its slices are merged.
  std::function<void(Tally&)> conclude;
  // Its tally is to hold tapes, or a map of every input, from which it can be judged again.
  enum class Keeps { kNothing, kTapes, kMap } keeps = Keeps::kNothing;
  // What the declared shapes keep this case from trying.
  std::string not_run;

  Cost cost = kListedInput;
  // Gives its inputs as rows, with no target. Null if it tests placement: where an input stands and
  // how it is passed, of which a row says nothing.
  std::function<void(Rows blank, const RowSink&)> list;
  // Each input comes to many places in a batch, so the place of the wrong ones is evidence.
  bool moves_inputs = false;
  // If it is exhaustive: the scales under which it tries every input, or {0}.
  std::vector<Bits> swept_scales;

  std::vector<IndexRange> slices() const;
};

// The one driver. `make(index, random)` gives the inputs of each index; a Caller hands them to the
// target and its outputs to the judge, or puts them in a table.
template <class Caller, class AnyPlan, class Make>
Case driven(Case traits, const AnyPlan& plan, Make make) {
  // Cases are copied freely, and these may hold megabytes of inputs.
  const auto shared = std::make_shared<const std::pair<AnyPlan, Make>>(plan, std::move(make));
  traits.run = [shared, name = traits.name](Trial& trial) {
    auto [plan, next] = *shared;
    Caller caller(plan, trial);
    while (trial.next()) {
      Random random(plan.seed, name, trial.index());
      auto&& inputs = next(trial.index(), random);
      caller.call_and_judge(inputs, random);
    }
    if constexpr (requires { caller.finish(); }) caller.finish();
  };
  traits.list = [shared, name = traits.name, indices = traits.indices](Rows rows,
                                                                       const RowSink& sink) {
    auto [plan, next] = *shared;
    for (std::uint64_t index = 0; index < indices; ++index) {
      Random random(plan.seed, name, index);
      Caller::list(plan, next(index, random), random, rows, sink);
    }
  };
  return traits;
}

// With the seed, a declaration fixes every input.
struct Plan {
  Declaration declaration;
  std::uint64_t seed = 0;

  const Operation& operation() const { return declaration.operation; }
};

inline Case at_tier(Tier tier, Case base) {
  base.tier = tier;
  return base;
}

inline Case of_placement(Case base) {
  base.list = nullptr;
  return base;
}

}  // namespace mxconform
