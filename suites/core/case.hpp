// A case is a numbered sequence of batches, and a judge. A slice is a range of those numbers.
#pragma once

#include <mxconform/adapter.h>

#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

#include "spec/operation.hpp"
#include "suites/core/batch.hpp"
#include "suites/core/tally.hpp"

namespace mxconform {

enum class Tier { kQuick, kFull, kDeep };

template <>
struct Names<Tier> {
  static constexpr std::string_view kValues[] = {"quick", "full", "deep"};
};

// What an adapter says of one operation. With the seed, it fixes the plan.
struct Declaration {
  Operation operation;
  mxconform_shapes shapes{};
  std::size_t batch = 0;
  bool finds_steps = false;  // it has a `sweep`
  bool on_device = false;
  // Inputs on which it has crashed. They are neither given nor judged. For blocks and products
  // these are ranges of Oddity.
  std::vector<InputRange> set_aside;
};

// What an assertion is likely to refuse in a block or a row, likeliest first.
enum Oddity : std::uint8_t {
  kNotFinite,
  kVanishing,  // a block of zeros to quantize, or the scale code 0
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
  // False where a case is run only to list its inputs, so that there is nothing to judge.
  virtual bool answers() const { return true; }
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

  std::vector<IndexRange> slices() const;
};

}  // namespace mxconform
