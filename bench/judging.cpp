// What judging costs for each value, with the target's time taken out, beside checking with MPFR.
#include <benchmark/benchmark.h>
#include <hwy/targets.h>
#include <mpfr.h>

#include <chrono>
#include <cstring>

#include "converters.hpp"
#include "suites/plan.hpp"

namespace mxconform {
namespace {

using Clock = std::chrono::steady_clock;

class FunctionTarget : public Target {
 public:
  explicit FunctionTarget(std::function<void(Batch&)> function) : function_(std::move(function)) {}

  void begin(std::uint64_t /*index*/) override {}
  void call(Batch& batch) override { function_(batch); }
  void sweep(mxconform_sweep& /*sweep*/) override {}
  std::size_t scale_offset(ScaleTable /*table*/, std::size_t /*row*/,
                           std::size_t /*block*/) override {
    return 0;
  }

 private:
  std::function<void(Batch&)> function_;
};

void count_values(benchmark::State& state, std::uint64_t values) {
  state.counters["each"] = benchmark::Counter(
      static_cast<double>(values), benchmark::Counter::kIsRate | benchmark::Counter::kInvert);
}

// Runs the operation's last case, and leaves out `excluded`, which the target adds to.
void time_case(benchmark::State& state, const char* operation, std::uint64_t indices,
               std::uint64_t values_in_unit, Target& target, Clock::duration& excluded) {
  const Case sweep = plan_cases({parse_operation(operation)}, 1).back();
  Batch batch;
  Tally tally;
  for ([[maybe_unused]] auto iteration : state) {
    excluded = {};
    const auto start = Clock::now();
    Trial trial({0, std::min(indices, sweep.indices)}, target, batch, tally);
    sweep.run(trial);
    state.SetIterationTime(std::chrono::duration<double>(Clock::now() - start - excluded).count());
  }
  if (tally.wrong > 0) state.SkipWithError("the target was wrong");
  count_values(state, tally.checked * values_in_unit);
}

// The first 2^29 floats all give code 0. Writing that is counted as judging, so this is an upper
// bound.
void sweep(benchmark::State& state, std::int64_t instructions) {
  hwy::SetSupportedTargetsForTest(0);
  if ((hwy::SupportedTargets() & instructions) == 0)
    return state.SkipWithError("not on this processor");
  hwy::SetSupportedTargetsForTest(instructions);
  hwy::GetChosenTarget().Update(instructions);
  FunctionTarget target(
      [](Batch& batch) { std::memset(batch.outputs()[0].data<void>(), 0, batch.call().length); });
  Clock::duration nothing{};
  time_case(state, "encode/f32/e4m3/sat", 1 << 17, 1, target, nothing);
}

void blocks(benchmark::State& state) {
  Clock::duration in_target{};
  FunctionTarget target([&](Batch& batch) {
    const auto start = Clock::now();
    for (std::size_t row = 0; row < batch.inputs()[0].rows(); ++row) {
      batch.outputs()[0].data<std::uint8_t>()[row] =
          bench::quantize_e2m1(batch.inputs()[0].data<std::uint16_t>() + 32 * row,
                               batch.outputs()[1].data<std::uint8_t>() + 32 * row);
    }
    in_target += Clock::now() - start;
  });
  time_case(state, "quantize/bf16/e2m1/floor", ~std::uint64_t{0}, 32, target, in_target);
}

void each_value_with_mpfr(benchmark::State& state) {
  mpfr_set_emin(-8);
  mpfr_set_emax(9);
  mpfr_t rounded;
  mpfr_init2(rounded, 4);
  std::uint32_t bits = 0;
  for ([[maybe_unused]] auto iteration : state) {
    bits += 4099;
    mpfr_subnormalize(rounded, mpfr_set_flt(rounded, std::bit_cast<float>(bits), MPFR_RNDN),
                      MPFR_RNDN);
    benchmark::DoNotOptimize(mpfr_get_flt(rounded, MPFR_RNDN));
  }
  mpfr_clear(rounded);
  count_values(state, state.iterations());
}

BENCHMARK_CAPTURE(sweep, avx512, HWY_AVX3)->UseManualTime();
BENCHMARK_CAPTURE(sweep, avx2, HWY_AVX2)->UseManualTime();
BENCHMARK(blocks)->UseManualTime();
BENCHMARK(each_value_with_mpfr);

}  // namespace
}  // namespace mxconform

BENCHMARK_MAIN();
