// For long_runs.py. `journals rewrite JOURNAL COPY` prints the CPU seconds that writing it takes.
// `journals deal JOURNAL COUNT FOLDER` makes the shards of a deep run from the journal of a lower
// tier: a slice that it lacks gets the tally of another slice of the same operation.
#include <fmt/core.h>

#include <ctime>
#include <fstream>

#include "harness/run/schedule.hpp"
#include "results/hashes.hpp"
#include "results/shards.hpp"

namespace mxconform {
namespace {

namespace fs = std::filesystem;

void rewrite(const JournalContents& journal, const fs::path& copy) {
  const std::clock_t began = std::clock();
  {
    JournalWriter writer(copy, {});
    writer.append(journal.openings.at(0));
    for (const FinishedSlice& finished : journal.slices) writer.append(finished);
  }
  fmt::print("{}\n", static_cast<double>(std::clock() - began) / CLOCKS_PER_SEC);
}

void deal(const JournalContents& journal, std::size_t count, const fs::path& out) {
  Opening opening = journal.openings.at(0);
  Result& run = opening.run;
  run.selection.tier = Tier::kDeep;
  const std::vector<PlannedCase> plan = select_cases(run.target, run.selection);
  run.plan_sha256 = sha256_of_plan(plan, run.selection.seed);
  Schedule schedule(plan);
  std::map<std::size_t, Tally> stand_ins;
  for (const FinishedSlice& finished : journal.slices) {
    stand_ins.try_emplace(finished.operation, Tally{.choices = finished.tally.choices,
                                                    .counters = finished.tally.counters});
    schedule.add_journalled(finished);
  }

  const std::vector<std::vector<std::size_t>> owners = deal_slices(plan, count);
  std::vector<std::vector<FinishedSlice>> shards(count);
  for (std::size_t i = 0; i < plan.size(); ++i) {
    const PlannedCase& planned = plan[i];
    for (std::size_t j = 0; j < planned.slices.size(); ++j) {
      FinishedSlice stand_in{planned.operation_number, planned.case_number, planned.slices[j],
                             stand_ins.at(planned.operation_number)};
      stand_in.tally.counters.erase(kNotJudged);
      stand_in.tally.checked = j == 0 ? planned.plan.planned : 0;
      shards[owners[i][j]].push_back(schedule.take_journalled({i, j}).value_or(stand_in));
    }
  }
  for (std::size_t index = 0; index < count; ++index) {
    const fs::path folder = out / std::to_string(index);
    fs::create_directories(folder);
    run.selection.shard = {index, count};
    JournalWriter writer(folder / kJournalFile, {});
    writer.append(opening);
    for (const FinishedSlice& finished : shards[index]) writer.append(finished);
    std::ofstream(folder / "result.json") << "`merge` only looks whether this is here.\n";
  }
}

}  // namespace
}  // namespace mxconform

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv, argv + argc);
  const mxconform::JournalContents journal = mxconform::read_journal(words.at(2));
  if (words[1] == "rewrite") {
    mxconform::rewrite(journal, words.at(3));
  } else {
    mxconform::deal(journal, std::stoul(words.at(3)), words.at(4));
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
