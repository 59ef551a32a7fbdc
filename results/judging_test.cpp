#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "results/gate.hpp"
#include "results/verdicts.hpp"
#include "suites/core/property.hpp"

namespace mxconform {
namespace {

using testing::IsEmpty;
using testing::SizeIs;

constexpr const char* kOperation = "encode/bf16/e2m1/sat";

class IdleTarget : public Target {
 public:
  void begin(std::uint64_t /*index*/) override {}
  void call(Batch& /*batch*/) override {}
  void sweep(mxconform_sweep& /*sweep*/) override {}
  std::size_t scale_offset(ScaleTable /*table*/, std::size_t /*row*/,
                           std::size_t /*block*/) override {
    return 0;
  }
};

// Of 50 trials, one in `period` can be judged; none if that is 0.
CaseResult property_judging(int period) {
  int calls = 0;
  const Case plan = property_case("properties", 1, 50, [&](auto /*words*/, Trial& trial) {
    trial.tally.leave_unjudged(3);
    if (period > 0 && ++calls % period == 0) trial.tally.checked += 2;
  });
  CaseResult result{.planned = plan.planned};
  IdleTarget target;
  Batch batch;
  Trial trial({0, 1}, target, batch, result.tally);
  plan.run(trial);
  return result;
}

TEST(Property, ATrialInWhichNothingIsJudgedIsNoCheck) {
  const CaseResult result = property_judging(5);
  EXPECT_EQ(result.tally.checked, 10U);
  EXPECT_EQ(result.tally.not_judged(), 40U);
  EXPECT_EQ(verdict_of(result, false), Verdict::kPass);
  EXPECT_EQ(verdict_of(property_judging(0), false), Verdict::kError);
}

// A passing run of one case, which made one choice unless `answer` is empty.
Result run_choosing(const char* case_name, const char* topic, const std::string& answer) {
  Result result{.target = {.operations = {{kOperation}}},
                .cases = {{.operation = kOperation, .name = case_name, .planned = 1}}};
  result.cases[0].tally.checked = 1;
  if (!answer.empty()) result.cases[0].tally.note({"", topic}, answer, {1});
  return result;
}

std::vector<Objection> objections(const Baseline& baseline, const Result& result) {
  return changes(baseline, updated(baseline, result));
}

TEST(Gate, ALaterTopicIsComparedOnceItIsRecorded) {
  for (const char* case_name : {"lanes", "a later case"}) {
    const auto choosing = [&](const char* answer) {
      return run_choosing(case_name, "a later topic", answer);
    };
    Baseline older = updated({}, choosing(""));
    EXPECT_THAT(objections(older, choosing("this")), SizeIs(1));
    older.topics_of.clear();
    EXPECT_THAT(objections(older, choosing("this")), IsEmpty());
    const Baseline newer = updated(older, choosing("this"));
    EXPECT_THAT(objections(newer, choosing("this")), IsEmpty());
    EXPECT_THAT(objections(newer, choosing("that")), SizeIs(1));
    EXPECT_THAT(objections(newer, choosing("")), SizeIs(1));
  }
}

TEST(Gate, AnUpdateOfSomeOperationsLeavesTheOthersAsOld) {
  Baseline older = updated({}, run_choosing("lanes", "", ""));
  older.topics_of.clear();
  Result other{.target = {.operations = {{kOperation}, {"decode/e2m1/f32"}}}};
  other.cases = {{.operation = "decode/e2m1/f32", .planned = 1, .tally = {.checked = 1}}};
  Result choosing = run_choosing("lanes", "a later topic", "this");
  choosing.target = other.target;
  EXPECT_THAT(objections(updated(older, other), choosing), IsEmpty());
}

TEST(Gate, AFirstTopicThatAppearsIsAChange) {
  const Baseline baseline = updated({}, run_choosing("lanes", "NaN code", ""));
  EXPECT_THAT(objections(baseline, run_choosing("lanes", "NaN code", "0x7f")), SizeIs(1));
}

}  // namespace
}  // namespace mxconform
