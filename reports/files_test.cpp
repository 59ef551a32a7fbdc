#include "reports/files.hpp"

#include <gtest/gtest.h>

#include "results/record_json.hpp"

namespace mxconform {
namespace {

// A small case, and one with 1,000 ranges and 1,000 steps.
Result noisy_result() {
  Result result;
  for (const Bits steps : {2, 1000}) {
    Tally& tally =
        result.cases.emplace_back(CaseResult{"encode/bf16/e2m1/sat", "every-input"}).tally;
    Finding& finding = tally.blame(clause::kFp4Conversion, steps);
    for (Bits i = 0; i < steps; ++i) {
      finding.add_range({2 * i, 2 * i});
      tally.map.push_back({2 * i, {i % 2}});
    }
  }
  return result;
}

TEST(Fitted, TheLargestCaseLosesItsOutputsAndKeepsItsFindings) {
  const std::string text = to_json_text(fitted(noisy_result(), 30'000));
  EXPECT_LE(text.size(), 30'000U);
  const Result read = from_json_text(text);
  EXPECT_EQ(read.cases[0].tally.map.size(), 2U);
  EXPECT_FALSE(read.cases[0].tally.findings[0].ranges_cut);
  EXPECT_TRUE(read.cases[1].tally.map.empty());
  EXPECT_TRUE(read.cases[1].tally.findings[0].ranges_cut);
  EXPECT_EQ(read.cases[1].tally.findings[0].count, 1000U);
}

TEST(Fitted, AResultThatCannotFitIsRefused) {
  EXPECT_THROW(fitted(noisy_result(), 100), std::runtime_error);
}

}  // namespace
}  // namespace mxconform
