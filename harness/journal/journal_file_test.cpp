#include "harness/journal/journal_file.hpp"

#include <gmock/gmock.h>
#include <unistd.h>

#include <fstream>
#include <random>
#include <sstream>

#include "harness/journal/merge.hpp"
#include "harness/workers/protocol.hpp"
#include "results/hashes.hpp"
#include "results/selection.hpp"
#include "results/verdicts.hpp"
#include "suites/core/digest.hpp"

namespace mxconform {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

// The format, written a second time.
std::string sealed(const std::vector<std::string>& payloads) {
  std::string bytes = "Journal of mxconform " MXCONFORM_VERSION "\n";
  std::uint64_t checksum = 0;
  for (const std::string& payload : payloads) {
    checksum = digest_of(payload, checksum);
    for (int i = 0; i < 4; ++i) bytes += static_cast<char>(payload.size() >> 8 * i);
    for (int i = 0; i < 8; ++i) bytes += static_cast<char>(checksum >> 8 * i);
    bytes += payload;
  }
  return bytes;
}

// The one shard of a small run, in which every slice has a finding.
class JournalFile : public testing::Test {
 protected:
  JournalFile() {
    Result& run = opening.run;
    run.target.operations = {{"decode/e2m1/f32"}};
    run.selection = {.cases = {"every-code", "lanes", "tails"}, .shard = {0, 1}};
    const std::vector<PlannedCase> plan = select_cases(run.target, run.selection);
    run.plan_sha256 = sha256_of_plan(plan, run.selection.seed);
    payloads.push_back('O' + serialize(opening));
    for (const PlannedCase& planned : plan) {
      FinishedSlice& finished =
          slices.emplace_back(FinishedSlice{0, planned.case_number, planned.slices.at(0)});
      finished.tally = {.checked = planned.plan.planned, .wrong = 1, .map = {{0, {0}}, {1, {7}}}};
      Finding& finding = finished.tally.blame(clause::kInt8Lowest);
      finding.add_range({1, 15});
      finding.pattern.narrow({1, {1, 7}});
      payloads.push_back('S' + serialize(finished));
    }
  }
  ~JournalFile() override { std::filesystem::remove(path); }

  JournalContents read(const std::string& bytes) const {
    // A new file each time: ext4 flushes one that is truncated and written again.
    std::filesystem::remove(path);
    std::ofstream(path, std::ios::binary) << bytes;
    return read_journal(path);
  }
  Result merged(const std::vector<std::string>& records) const {
    return merge_shards({{"shard", read(sealed(records)), true}}, {});
  }
  std::size_t records_within(std::size_t size) const {
    std::size_t count = payloads.size();
    while (count > 0 && sealed({payloads.begin(), payloads.begin() + count}).size() > size) --count;
    return count;
  }
  static std::size_t records_in(const JournalContents& contents) {
    return contents.openings.size() + contents.slices.size();
  }

  const std::string path = testing::TempDir() + "journal-" + std::to_string(getpid());
  Opening opening;
  std::vector<FinishedSlice> slices;
  std::vector<std::string> payloads;
};

TEST_F(JournalFile, GoesOnFromTheLastWholeRecordWhereverItIsCut) {
  const std::string whole = sealed(payloads);
  for (std::size_t size = 0; size <= whole.size(); ++size) {
    const JournalContents contents = read(whole.substr(0, size));
    ASSERT_EQ(records_in(contents), records_within(size)) << size;
    JournalWriter writer(path, contents.end);
    if (contents.openings.empty()) writer.append(opening);
    for (std::size_t i = contents.slices.size(); i < slices.size(); ++i) writer.append(slices[i]);
    ASSERT_EQ((std::ostringstream() << std::ifstream(path).rdbuf()).str(), whole) << size;
  }
}

TEST_F(JournalFile, IsReadNoFurtherThanAFlippedBit) {
  const std::string whole = sealed(payloads);
  for (std::size_t at = whole.find('\n') + 1; at < whole.size(); ++at) {
    std::string bytes = whole;
    bytes[at] ^= 1 << at % 8;
    ASSERT_EQ(records_in(read(bytes)), records_within(at)) << at;
  }
}

TEST_F(JournalFile, TakesNoSliceFromAnotherJournal) {
  opening.run.selection.seed = 2;
  const std::string other = sealed({'O' + serialize(opening)});
  const std::string own_slices = sealed(payloads).substr(sealed({payloads[0]}).size());
  const JournalContents spliced = read(other + own_slices);
  EXPECT_TRUE(spliced.slices.empty());
  EXPECT_EQ(spliced.lost_bytes, own_slices.size());
}

TEST_F(JournalFile, OfAnotherVersionIsRefused) {
  EXPECT_THAT([&] { read("Journal of mxconform 99.1\n"); },
              ThrowsMessage<InputError>(HasSubstr("made by mxconform 99.1")));
}

TEST_F(JournalFile, NestedAMillionDeepIsRefused) {
  EXPECT_THAT([&] { read(sealed({'O' + std::string(1'000'000, '\x91')})); },
              ThrowsMessage<InputError>(HasSubstr("deeper than 16 levels")));
}

TEST_F(JournalFile, WithASliceTwiceOrOneNotPlannedIsNotMerged) {
  EXPECT_THAT(merged(payloads).lacks, testing::IsEmpty());
  payloads.push_back(payloads.back());
  EXPECT_THAT([&] { merged(payloads); }, ThrowsMessage<InputError>(HasSubstr("twice")));
  ++slices.back().slice.end;
  payloads.back() = 'S' + serialize(slices.back());
  EXPECT_THAT([&] { merged(payloads); }, ThrowsMessage<InputError>(HasSubstr("does not have")));
}

// With true checksums, so that the damage reaches the decoder and the merge.
TEST_F(JournalFile, MutatedIsMergedOrRefusedAndNeverPasses) {
  std::mt19937 random(8);
  int refused = 0;
  constexpr int kRounds = 4000;
  for (int round = 0; round < kRounds; ++round) {
    std::vector<std::string> records = payloads;
    std::string& record = records[random() % records.size()];
    for (unsigned edits = 1 + random() % 2; edits > 0; --edits) {
      const std::size_t at = random() % record.size();
      const char byte = static_cast<char>(random() % 2 == 0 ? random() : random() % 16);
      record.replace(at, random() % 8 == 0 ? random() % 4 : 1, 1, byte);
    }
    try {
      ASSERT_NE(exit_status_of(merged(records)), ExitStatus::kPassed) << round;
    } catch (const InputError&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 0);
  EXPECT_LT(refused, kRounds - 50);
}

}  // namespace
}  // namespace mxconform
