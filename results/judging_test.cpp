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

constexpr Choice kLaterChoice{"later", "", "a later choice"};

// A passing run of one case, which made one choice unless `value` is empty.
Result run_choosing(const Choice& choice, const std::string& value, std::uint64_t planned = 1) {
  Result result{.target = {.operations = {{kOperation}}},
                .cases = {{.operation = kOperation, .name = "lanes", .planned = planned}}};
  result.cases[0].tally.checked = planned;
  if (!value.empty()) result.cases[0].tally.note(choice, value, {1});
  return result;
}

Result run_breaking(const Clause& clause, std::uint64_t count, std::uint64_t planned) {
  Result result = run_choosing(choice::kNanCode, "", planned);
  result.cases[0].tally.blame(clause, count).digest_new(count);
  return result;
}

std::vector<Objection> objections(const Baseline& baseline, const Result& result) {
  return changes(baseline, updated(baseline, result), result);
}

TEST(Gate, ALaterChoiceIsComparedOnceItIsRecorded) {
  const Baseline older = updated({}, run_choosing(kLaterChoice, ""));
  EXPECT_THAT(objections(older, run_choosing(kLaterChoice, "this")), IsEmpty());
  const Baseline newer = updated(older, run_choosing(kLaterChoice, "this"));
  EXPECT_THAT(objections(newer, run_choosing(kLaterChoice, "this")), IsEmpty());
  EXPECT_THAT(objections(newer, run_choosing(kLaterChoice, "that")), SizeIs(1));
  EXPECT_THAT(objections(newer, run_choosing(kLaterChoice, "")), SizeIs(1));
}

TEST(Gate, AnUpdateOfSomeOperationsLeavesTheOthersAsOld) {
  Baseline older = updated({}, run_choosing(choice::kNanCode, ""));
  older.known_choices.clear();
  Result other{.target = {.operations = {{kOperation}, {"decode/e2m1/f32"}}}};
  other.cases = {{.operation = "decode/e2m1/f32", .planned = 1, .tally = {.checked = 1}}};
  Result choosing = run_choosing(choice::kNanCode, "0x7f");
  choosing.target = other.target;
  EXPECT_THAT(objections(updated(older, other), choosing), IsEmpty());
}

TEST(Gate, AKnownChoiceThatAppearsIsAChange) {
  const Baseline baseline = updated({}, run_choosing(choice::kNanCode, ""));
  EXPECT_THAT(objections(baseline, run_choosing(choice::kNanCode, "0x7f")), SizeIs(1));
}

TEST(Gate, TheChoicesOfANewCaseAreComparedOnceItHasRun) {
  Baseline older = updated({}, run_choosing(choice::kNanCode, ""));
  older.operations[kOperation].cases.erase("lanes");
  const Result result = run_choosing(choice::kNanCode, "0x7f");
  EXPECT_THAT(objections(older, result), IsEmpty());
  EXPECT_THAT(objections(updated(older, result), run_choosing(choice::kNanCode, "0xff")),
              SizeIs(1));
}

TEST(Gate, MoreInputsMayAddAValueOrMoveAMeasurementButTakeNoValueAway) {
  const Baseline floor = updated({}, run_choosing(choice::kScaleRule, "floor"));
  Result both = run_choosing(choice::kScaleRule, "floor", 2);
  both.cases[0].tally.note(choice::kScaleRule, "ceil", {1});
  EXPECT_THAT(objections(floor, both), IsEmpty());
  EXPECT_THAT(objections(floor, run_choosing(choice::kScaleRule, "ceil", 2)), SizeIs(1));

  const Baseline small = updated({}, run_choosing(choice::kWorstError, "bounded:2^-6"));
  EXPECT_THAT(objections(small, run_choosing(choice::kWorstError, "bounded:2^-5", 2)), IsEmpty());
  EXPECT_THAT(objections(small, run_choosing(choice::kWorstError, "bounded:2^-5")), SizeIs(1));
  EXPECT_THAT(objections(small, run_choosing(choice::kWorstError, "unbounded", 2)), SizeIs(1));
}

TEST(Gate, OnlyOurOwnNewInputsExcuseAnotherCount) {
  const Baseline baseline = updated({}, run_breaking(clause::kFp4Conversion, 3, 10));
  EXPECT_THAT(objections(baseline, run_breaking(clause::kFp4Conversion, 4, 10)), SizeIs(1));
  Result grown = run_breaking(clause::kFp4Conversion, 4, 11);
  EXPECT_THAT(objections(baseline, grown), IsEmpty());
  grown.target.operations[0].batch = 64;
  EXPECT_THAT(objections(baseline, grown), SizeIs(1));
  // These two have one sentence. One fault is new, and one is gone.
  EXPECT_THAT(objections(baseline, run_breaking(clause::kFp6Conversion, 3, 11)), SizeIs(2));
}

TEST(Gate, RewordingChangesNothing) {
  const Baseline baseline = updated({}, run_breaking(clause::kFp4Conversion, 3, 10));
  const Clause reworded{clause::kFp4Conversion.id, "MX 9", Level::kMust, "Other words."};
  EXPECT_THAT(objections(baseline, run_breaking(reworded, 3, 10)), IsEmpty());
}

}  // namespace
}  // namespace mxconform
