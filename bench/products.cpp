// The cost of judging dot products and GEMM results, with no target in the loop.
#include <benchmark/benchmark.h>

#include "oracle/dot_model.hpp"
#include "suites/accumulator_fit.hpp"
#include "suites/product_inputs.hpp"
#include "suites/product_judge.hpp"
#include "suites/product_screen.hpp"

namespace mxconform {
namespace {

std::vector<std::uint32_t> modelled(const Operation& operation, const ProductBatch& batch) {
  ModelledRow row(operation);
  std::vector<std::uint32_t> results(batch.shape.results());
  for (std::size_t i = 0; i < results.size(); ++i) {
    row.load(batch.row(i));
    results[i] = row.result(*declared_accumulator(operation).model);
  }
  return results;
}

// Two units in the last place off where the sum is inexact, so that the error bound is needed.
std::vector<std::uint32_t> nearly_exact(const Operation& operation, const ProductBatch& batch) {
  std::vector<std::uint32_t> results;
  for (const Estimate& exact : estimate(operation, batch)) {
    const auto rounded = static_cast<float>(exact.sum);
    results.push_back(std::bit_cast<std::uint32_t>(rounded) ^ (rounded == exact.sum ? 0 : 2));
  }
  return results;
}

void judge(benchmark::State& state, const char* name, ProductShape shape, int batches) {
  const Operation operation = parse_operation(name);
  Random random(1, name);
  const ProductBatch batch =
      random_products(operation, natural_shape(operation, shape), Flavour::kAnyCode, random);
  const std::vector<std::uint32_t> results = declared_accumulator(operation).model
                                                 ? modelled(operation, batch)
                                                 : nearly_exact(operation, batch);
  const ProductJudge judge(operation);
  const Provenance nowhere{[](std::size_t) { return Site(); }, [](std::size_t) { return ""; }};
  Tally tally;
  while (state.KeepRunning()) {
    for (int i = 0; i < batches; ++i)
      judge.judge(batch, results, nowhere, Errors::kMeasured, tally);
  }
  state.SetItemsProcessed(static_cast<std::int64_t>(tally.checked));
  if (tally.wrong > 0) state.SkipWithError("a result was refused");
}

void oracle_alone(benchmark::State& state) {
  const Operation operation = parse_operation("dot/e4m3/e4m3/f32:accumulate=f32");
  Random random(1, "oracle");
  const ProductBatch batch = random_products(operation, {1, 1, 32}, Flavour::kAnyCode, random);
  const Accumulator accumulator = declared_accumulator(operation);
  while (state.KeepRunning())
    benchmark::DoNotOptimize(permitted_sums(operation, accumulator, batch.row(0)));
}

void identify(benchmark::State& state) {
  const Operation operation = parse_operation("dot/e4m3/e4m3/f32:accumulate=hopper");
  Random random(1, "identify");
  const Probes probes = accumulator_probes(operation, 128, random);
  const std::vector<std::uint32_t> results = modelled(operation, probes.batch);
  while (state.KeepRunning()) benchmark::DoNotOptimize(fit_accumulator(operation, probes, results));
}

constexpr ProductShape kDots{10'000, 10'000, 32};

BENCHMARK_CAPTURE(judge, million_dots, "dot/e4m3/e4m3/f32:accumulate=f32", kDots, 100)
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(judge, million_dots_bit_for_bit, "dot/e4m3/e4m3/f32:accumulate=hopper", kDots,
                  100)
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(judge, gemm_1024, "gemm/e4m3/e4m3/f32:accumulate=f32",
                  ProductShape{1024, 1024, 1024}, 1)
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(judge, gemm_256_bit_for_bit, "gemm/e4m3/e4m3/f32:accumulate=hopper",
                  ProductShape{256, 256, 256}, 1)
    ->Unit(benchmark::kMillisecond);
BENCHMARK(oracle_alone)->Unit(benchmark::kMicrosecond);
BENCHMARK(identify)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace mxconform

BENCHMARK_MAIN();
