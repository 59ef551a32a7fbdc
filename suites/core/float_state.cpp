#include "suites/core/float_state.hpp"

#include <algorithm>
#include <cfenv>
#include <utility>

#ifdef __SSE__
#include <pmmintrin.h>
#endif

namespace mxconform {
namespace {

struct FloatState {
  const char* value;
  const char* name;
  int rounding;
  bool flushes;
};

// The modes share a name: which of them changes a sum hangs on its order, and so on the CPU.
constexpr FloatState kStates[] = {
#ifdef __SSE__
    {"flush-to-zero", "flush-to-zero", FE_TONEAREST, true},
#endif
    {"rounding-mode", "rounding mode", FE_UPWARD, false},
    {"rounding-mode", "rounding mode", FE_DOWNWARD, false},
    {"rounding-mode", "rounding mode", FE_TOWARDZERO, false},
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

using Outputs = std::vector<std::vector<std::uint8_t>>;

Outputs outputs_of(Batch& batch) {
  Outputs outputs;
  for (const Buffer& output : batch.outputs())
    outputs.emplace_back(output.storage().begin(), output.storage().end());
  return outputs;
}

void restore(const Outputs& outputs, Batch& batch) {
  for (std::size_t i = 0; i < outputs.size(); ++i)
    std::ranges::copy(outputs[i], batch.outputs()[i].storage().begin());
}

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
    const Outputs blank = outputs_of(batch);
    trial_.target.call(batch);
    const Outputs usual = outputs_of(batch);
    const auto gives_the_same = [&] {
      restore(blank, batch);
      trial_.target.call(batch);
      return std::ranges::equal(batch.outputs(), usual, std::ranges::equal, &Buffer::storage);
    };
    // A target that answers differently anyway says nothing about the state.
    if (!gives_the_same()) return;
    for (const FloatState& state : kStates) {
      bool is_same = false;
      try {
        const ScopedState scope(state);
        is_same = gives_the_same();
      } catch (const TargetError&) {
        // The call worked in the usual state, so this too is only a dependence on the state.
        is_same = false;
      }
      if (!is_same) trial_.tally.note(choice::kFloatState, state.value, {1, "", state.name});
    }
    restore(usual, batch);
  }

 private:
  Trial& trial_;
};

}  // namespace

Case float_state_case(Case base) {
  base.name = "float-state";
  base.conclude = nullptr;
  base.list = nullptr;
  base.run = [run = std::move(base.run)](Trial& trial) {
    // The base case has already reported whatever is wrong in the usual state.
    Tally already_reported;
    Repeater repeater(trial);
    Trial repeated(trial.range(), repeater, trial.batch, already_reported);
    run(repeated);
    trial.tally.checked = already_reported.checked;
    trial.tally.leave_unjudged(already_reported.not_judged());
  };
  return base;
}

}  // namespace mxconform
