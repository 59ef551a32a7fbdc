#include <gmock/gmock.h>

#include <bit>
#include <cstdint>
#include <map>
#include <mxconform/device_sweep.hpp>
#include <vector>

namespace mxconform::device {
namespace {

using Steps = std::map<std::uint32_t, std::uint32_t>;

struct Found {
  Steps steps;
  std::size_t step_count;
  std::uint64_t converted;
};

template <class F>
Found sweep(F function, std::uint32_t first, std::uint32_t last, std::uint32_t scale = 0) {
  std::vector<mxconform_step> steps(1024);
  mxconform_sweep request{first, last, scale, steps.size(), steps.data()};
  find_steps(function, request);
  Found found{{}, request.step_count, request.converted};
  if (request.step_count > steps.size()) return found;
  for (std::size_t i = 0; i < request.step_count; ++i)
    found.steps[steps[i].input] = steps[i].output;
  return found;
}

std::uint32_t bits(float value) { return std::bit_cast<std::uint32_t>(value); }

template <unsigned kLanes, class F>
auto packed(F function) {
  return [function](Lanes<float, kLanes> values) {
    Lanes<std::uint8_t, kLanes> codes{};
    for (unsigned lane = 0; lane < kLanes; ++lane) codes[lane] = function(values[lane]);
    return codes;
  };
}

// Neither end is aligned to anything.
constexpr std::uint32_t kFirst = 0x3F800003;
constexpr std::uint32_t kRun = kShortestRun;
constexpr std::uint32_t kBlock = kRun * kThreadsPerBlock;
constexpr std::uint32_t kJoinBlock = kBlock * JoinRuns::kRunsPerThread;
constexpr std::uint32_t kCount = kJoinBlock + kBlock + kRun + 5;
constexpr std::uint32_t kLast = kFirst + kCount - 1;

class OneWrongInput : public testing::TestWithParam<std::uint32_t> {};

TEST_P(OneWrongInput, IsFoundAtAnyEdge) {
  const std::uint32_t wrong = kFirst + GetParam();
  const auto planted = [wrong](float x) -> std::uint8_t { return bits(x) == wrong ? 9 : 7; };
  Steps expected{{kFirst, 7}};
  expected[wrong] = 9;
  if (wrong != kLast) expected[wrong + 1] = 7;
  for (const Found& found :
       {sweep(planted, kFirst, kLast), sweep(packed<2>(planted), kFirst, kLast),
        sweep(packed<32>(planted), kFirst, kLast)}) {
    EXPECT_EQ(found.steps, expected);
    EXPECT_EQ(found.step_count, expected.size());
    EXPECT_EQ(found.converted, kCount);
  }
}

INSTANTIATE_TEST_SUITE_P(Sweep, OneWrongInput,
                         testing::Values(0, 1, 31, 32, kRun - 1, kRun, kRun + 1, kBlock - 1, kBlock,
                                         kJoinBlock - 1, kJoinBlock, kCount - 6, kCount - 5,
                                         kCount - 1));

TEST(Sweep, LanesPastTheLastInputAreIgnored) {
  const auto beyond = [](float x) -> std::uint8_t { return bits(x) > kLast ? 1 : 0; };
  EXPECT_EQ(sweep(packed<32>(beyond), kFirst, kLast).steps, (Steps{{kFirst, 0}}));
}

TEST(Sweep, AThreadThatIsWrongOnEveryInputIsFound) {
  const auto defective = [](float) -> std::uint8_t { return blockIdx.x == 1 && threadIdx.x == 3; };
  const std::uint32_t start = kFirst + kBlock + 3 * kRun;
  EXPECT_EQ(sweep(defective, kFirst, kLast).steps,
            (Steps{{kFirst, 0}, {start, 1}, {start + kRun, 0}}));
}

TEST(Sweep, AnErrorThatDoesNotRepeatIsFound) {
  bool seen = false;
  const auto once = [&seen](float x) -> std::uint8_t {
    return bits(x) == kFirst + 100 && !std::exchange(seen, true);
  };
  EXPECT_EQ(sweep(once, kFirst, kLast).steps,
            (Steps{{kFirst, 0}, {kFirst + 100, 1}, {kFirst + 101, 0}}));
}

TEST(Sweep, ABlockThatNeverRanIsNotCounted) {
  const auto level = [](float) -> std::uint8_t { return 0; };
  ASSERT_EQ(sweep(level, kFirst, kLast).converted, kCount);
  cpu_device.loses_block = [](unsigned block) { return block == 5; };
  EXPECT_EQ(sweep(level, kFirst, kLast).converted, kCount - kBlock);
  cpu_device = {};
}

TEST(Sweep, OneCallCoversEveryFloat) {
  const auto top_bits = [](float x) -> std::uint8_t { return bits(x) == ~0U ? 4 : bits(x) >> 30; };
  const Found found = sweep(packed<32>(top_bits), 0, ~0U);
  EXPECT_EQ(found.converted, std::uint64_t{1} << 32);
  EXPECT_EQ(found.steps,
            (Steps{{0, 0}, {0x40000000, 1}, {0x80000000, 2}, {0xC0000000, 3}, {~0U, 4}}));
}

TEST(Sweep, NoiseIsReportedAsTooManySteps) {
  const auto noise = [](float x) -> std::uint8_t { return bits(x) & 1; };
  EXPECT_EQ(sweep(noise, 0, 1023).steps.size(), 1024);
  EXPECT_GT(sweep(noise, 0, 1024).step_count, 1024);
  EXPECT_GT(sweep(noise, kFirst, kLast).step_count, 1024);
}

TEST(Sweep, TheScaleArrivesAsACodeOrAsAFloat) {
  const auto code = [](float, std::uint8_t scale) -> std::uint8_t { return scale; };
  const auto value = [](float, float scale) -> std::uint8_t { return static_cast<int>(scale); };
  EXPECT_EQ(sweep(code, 5, 5, 200).steps, (Steps{{5, 200}}));
  EXPECT_EQ(sweep(value, 5, 5, bits(64.0F)).steps, (Steps{{5, 64}}));
}

}  // namespace
}  // namespace mxconform::device
