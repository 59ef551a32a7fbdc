#include "suites/float_state.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cfenv>
#include <utility>

#include "suites/digest.hpp"

#ifdef __SSE__
#include <pmmintrin.h>
#endif
#include "suites/pattern.hpp"

namespace mxconform {
namespace {

struct FloatState {
  const char* name;
  int rounding;
  bool flushes;
};

constexpr FloatState kStates[] = {
#ifdef __SSE__
    {"flush-to-zero", FE_TONEAREST, true},
#endif
    {"rounding upward", FE_UPWARD, false},
    {"rounding downward", FE_DOWNWARD, false},
    {"rounding toward zero", FE_TOWARDZERO, false},
};

class ScopedState {
 public:
  explicit ScopedState(const FloatState& state) {
    std::fegetenv(&saved_);
    std::fesetround(state.rounding);
#ifdef __SSE__
    if (state.flushes) _mm_setcsr(_mm_getcsr() | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON);
#endif
  }
  ScopedState(const ScopedState&) = delete;
  ScopedState& operator=(const ScopedState&) = delete;
  ~ScopedState() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_{};
};

// Stands between a case and the target, and makes each call once more in each state.
class Repeater : public Target {
 public:
  explicit Repeater(Trial& trial) : trial_(trial) {}

  void begin(std::uint64_t /*index*/) override { trial_.next(); }
  void sweep(mxconform_sweep& sweep) override { trial_.target.sweep(sweep); }
  std::size_t scale_offset(ScaleTable table, std::size_t row, std::size_t block) override {
    return trial_.target.scale_offset(table, row, block);
  }

  void call(Batch& batch) override {
    trial_.target.call(batch);
    std::vector<std::vector<std::uint8_t>> usual;
    for (const Buffer& output : batch.outputs())
      usual.emplace_back(output.storage().begin(), output.storage().end());
    // A target that answers differently anyway says nothing about the state.
    for (const Buffer& output : batch.outputs()) std::ranges::fill(output.storage(), kPoison);
    trial_.target.call(batch);
    if (!std::ranges::equal(batch.outputs(), usual, std::ranges::equal, &Buffer::storage)) return;
    for (const FloatState& state : kStates) {
      for (const Buffer& output : batch.outputs()) std::ranges::fill(output.storage(), kPoison);
      try {
        const ScopedState scope(state);
        trial_.target.call(batch);
      } catch (const TargetError& error) {
        blame_error(state, error.what());
        for (std::size_t i = 0; i < usual.size(); ++i)
          std::ranges::copy(usual[i], batch.outputs()[i].storage().begin());
      }
      for (std::size_t i = 0; i < usual.size(); ++i)
        compare_and_restore(state, batch.outputs()[i], usual[i]);
    }
  }

 private:
  // The call worked in the usual state, so this too is only a dependence on the state.
  void blame_error(const FloatState& state, std::string_view message) {
    Finding& finding = trial_.tally.blame(clause::kFloatState);
    finding.unit = "outputs";
    if (!finding.takes_example(trial_.index())) return;
    finding.example = {.description = fmt::format("With {} set, it failed: {}", state.name,
                                                  message.substr(0, message.find('\n'))),
                       .site = trial_.site(0)};
  }

  void compare_and_restore(const FloatState& state, const Buffer& output,
                           const std::vector<std::uint8_t>& usual) {
    if (std::ranges::equal(output.storage(), usual)) return;
    std::vector<Bits> changed(output.rows() * output.columns());
    std::vector<Bits> unchanged(changed.size());
    output.read<Bits>(changed);
    std::ranges::copy(usual, output.storage().begin());
    output.read<Bits>(unchanged);
    for (std::size_t i = 0; i < changed.size(); ++i) {
      if (changed[i] == unchanged[i]) continue;
      Finding& finding = trial_.tally.blame(clause::kFloatState);
      finding.unit = "outputs";
      finding.pattern.narrow(pattern_of_state(state.flushes));
      finding.digest_new(digest_of(std::array{trial_.index(), Bits{i}, changed[i]}));
      if (!finding.takes_example(trial_.index())) continue;
      const std::size_t row = i / output.columns();
      const Buffer& input = trial_.batch.inputs().front();
      const std::string source = input.columns() == 1 && row < input.rows()
                                     ? fmt::format("input {:#x}", input.get(row))
                                     : fmt::format("row {}", row);
      finding.example = {
          .got = fmt::format("{:#x}", changed[i]),
          .permitted = {fmt::format("{:#x}", unchanged[i])},
          .description = fmt::format("With {} set, an output for {} changed from {:#x} to {:#x}.",
                                     state.name, source, unchanged[i], changed[i]),
          .site = trial_.site(row)};
    }
  }

  Trial& trial_;
};

}  // namespace

Case float_state_case(Case base) {
  base.name = "float-state";
  base.conclude = nullptr;
  base.run = [run = std::move(base.run)](Trial& trial) {
    // The base case has already reported whatever is wrong in the usual state.
    Tally already_reported;
    Repeater repeater(trial);
    Trial repeated(trial.range(), repeater, trial.batch, already_reported);
    run(repeated);
    trial.tally.checked = already_reported.checked;
  };
  return base;
}

}  // namespace mxconform
