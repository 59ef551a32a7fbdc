#include <gmock/gmock.h>

#include <functional>

#include "suites/core/map_recorder.hpp"
#include "suites/core/random.hpp"
#include "suites/elements/judge.hpp"
#include "suites/elements/suite.hpp"

namespace mxconform {
namespace {

using testing::ElementsAre;

class FakeTarget : public Target {
 public:
  std::function<void(Batch&)> on_call;
  std::function<void(mxconform_sweep&)> on_sweep;

  void begin(std::uint64_t /*index*/) override {}
  void call(Batch& batch) override { on_call(batch); }
  void sweep(mxconform_sweep& sweep) override { on_sweep(sweep); }
  std::size_t scale_offset(ScaleTable /*table*/, std::size_t /*row*/,
                           std::size_t /*block*/) override {
    return 0;
  }
};

Tally run(FakeTarget& target, IndexRange range, bool finds_steps = false) {
  Batch batch;
  Tally tally;
  Trial trial(range, target, batch, tally);
  sweep_case({.operation = parse_operation("encode/f32/e2m1/sat"), .finds_steps = finds_steps}, 1)
      .run(trial);
  return tally;
}

// The first batches hold float32 subnormals, which all give code 0.
Tally run_first_batches(std::uint64_t batches,
                        const std::function<void(Bits input, std::uint8_t& output)>& convert) {
  FakeTarget target;
  target.on_call = [&](Batch& batch) {
    const auto* inputs = batch.inputs()[0].data<std::uint32_t>();
    auto* outputs = batch.outputs()[0].data<std::uint8_t>();
    for (std::size_t i = 0; i < batch.call().length; ++i) convert(inputs[i], outputs[i]);
  };
  return run(target, {0, batches});
}

TEST(Sweep, FindsOneWrongOutputAtEachEdgeOfAVectorAndABatch) {
  for (const Bits planted : {0, 1, 63, 64, 255, 256, 257, 4095, 4096, 8191, 12287}) {
    const Tally tally = run_first_batches(
        3, [&](Bits input, std::uint8_t& output) { output = input == planted ? 1 : 0; });
    ASSERT_EQ(tally.checked, 12288U);
    ASSERT_EQ(tally.wrong, 1U) << planted;
    EXPECT_EQ(tally.findings.at(0).ranges.at(0).first, planted);
    EXPECT_EQ(tally.findings.at(0).example.site.position, planted % 4096);
  }
}

TEST(Sweep, AnOutputLeftOverFromTheLastBatchIsWrong) {
  const Tally tally = run_first_batches(3, [](Bits input, std::uint8_t& output) {
    if (input != 9000) output = 0;
  });
  EXPECT_EQ(tally.wrong, 1U);
}

TEST(Sweep, NoiseIsCountedInFullAndStoredInPart) {
  const Tally tally =
      run_first_batches(4, [](Bits input, std::uint8_t& output) { output = input % 2; });
  EXPECT_EQ(tally.wrong, 8192U);
  EXPECT_TRUE(tally.findings.at(0).ranges_cut);
  ASSERT_EQ(tally.map.size(), 1U);
  EXPECT_TRUE(tally.map[0].outputs.empty());
}

TEST(Sweep, NoiseGivesTheFindingsThatJudgingEachRunGives) {
  const std::function<std::uint8_t(Bits)> faults[] = {
      [](Bits input) { return Random(1, "", input).below(20); },
      [](Bits input) { return 1 + input / 3 % 7; },
      [](Bits input) { return input % 16 == 3 || (input > 9000 && input % 16 == 11) ? 1 : 0; }};
  for (const auto& fault : faults) {
    constexpr Bits kBatch = 4096;
    constexpr Bits kInputs = 8 * kBatch;
    const Operation operation = parse_operation("encode/f32/e2m1/sat");
    Tally expected;
    ElementJudge judge(operation, 0, expected,
                       [](Bits input) { return Site{input / kBatch, kBatch, input % kBatch}; });
    for (Bits first = 0, end = 1; end <= kInputs; ++end) {
      if (end > 1 && end < kInputs && fault(end) == fault(first)) continue;
      if (Finding* finding = judge.judge({first, end - 1}, fault(first)))
        finding->add_range({first, end - 1});
      first = end;
    }
    const auto essence = [](const Tally& tally) {
      std::vector<Bits> numbers{tally.checked, tally.wrong};
      for (const Finding& found : tally.findings) {
        numbers.insert(numbers.end(), {found.count, found.digest, found.rank, found.pattern.traits,
                                       found.pattern.magnitudes.first,
                                       found.pattern.magnitudes.last, found.ranges_cut});
        for (const auto [first, last] : found.ranges) numbers.insert(numbers.end(), {first, last});
      }
      return numbers;
    };
    const Tally swept = run_first_batches(
        kInputs / kBatch, [&](Bits input, std::uint8_t& output) { output = fault(input); });
    EXPECT_EQ(essence(swept), essence(expected));
  }
}

TEST(Sweep, OneWrongOutputIsFoundAmongStochasticNeighbours) {
  for (const Bits planted : {256, 511, 512, 700, 8191}) {
    FakeTarget target;
    target.on_call = [&](Batch& batch) {
      for (std::size_t i = 0; i < batch.call().length; ++i) {
        const Bits input = batch.inputs()[0].get(i, 0);
        batch.outputs()[0].set(i, 0, input == planted ? 2 : input % 2);
      }
    };
    Batch batch;
    Tally tally;
    Trial trial({0, 2}, target, batch, tally);
    sweep_case({.operation = parse_operation("encode/f32/e2m1/sat:round=stochastic")}, 1)
        .run(trial);
    EXPECT_EQ(tally.checked, 8192U);
    ASSERT_EQ(tally.wrong, 1U) << planted;
    EXPECT_EQ(tally.findings.at(0).ranges.at(0).first, planted);
  }
}

TEST(Sweep, ATargetsOwnStepsMustAccountForEveryInput) {
  FakeTarget target;
  target.on_sweep = [](mxconform_sweep& sweep) {
    sweep.steps[0] = {0, 0};
    sweep.step_count = 1;
    sweep.converted = sweep.last;
  };
  EXPECT_THROW(run(target, {0, 1}, true), TargetError);
}

TEST(MapRecorder, KeepsANoisyOpenRangeAsASet) {
  const Permitted nan = Permitted(kE4m3, clause::kFp8Conversion).add_nan().open(choice::kNanCode);
  MapRecorder recorder;
  for (Bits input = 10; input < 10'000; ++input)
    recorder.record(input, input % 2 == 0 ? 0xff : 0x7f, nan);
  const std::vector<MapStep> map = recorder.finish(10'000);
  ASSERT_EQ(map.size(), 2U);
  EXPECT_EQ(map[0].input, 10U);
  EXPECT_THAT(map[0].outputs, ElementsAre(0x7f, 0xff));
}

TEST(Tally, ALostSliceLeavesAGapInTheMap) {
  Tally tally{.map = {{0, {5}}, {10, {}}}};
  tally.merge({.map = {{10, {5}}, {20, {}}}});
  tally.merge({.map = {{30, {5}}, {40, {}}}});
  std::vector<Bits> starts;
  for (const MapStep& step : tally.map) starts.push_back(step.input);
  EXPECT_THAT(starts, ElementsAre(0, 20, 30, 40));
}

TEST(Buffer, AWriteBetweenRowsOrPastTheEndIsSeen) {
  for (const std::ptrdiff_t stray : {-1, 6, 9, 16, 900}) {
    Buffer buffer;
    buffer.reset(MXCONFORM_U16, 2, 3, {.row_padding = 2}, kPoison);
    buffer.write<Bits>(std::vector<Bits>(6, 0));
    ASSERT_EQ(buffer.stray_write(), std::nullopt);
    buffer.data<std::uint8_t>()[stray] = 0;
    EXPECT_EQ(buffer.stray_write(), stray);
  }
}

}  // namespace
}  // namespace mxconform
