#include "harness/journal/merge.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/journal/agreement.hpp"
#include "harness/run/schedule.hpp"
#include "oracle/notation.hpp"
#include "results/hashes.hpp"
#include "results/shards.hpp"
#include "results/verdicts.hpp"

namespace mxconform {
namespace {

using Owners = std::vector<std::vector<std::size_t>>;

Shard shard_of(const SavedShard& saved) {
  return saved.journal.openings.front().run.selection.shard;
}

// By number; null for one that is missing.
std::vector<const SavedShard*> line_up(const std::vector<SavedShard>& shards) {
  const SavedShard& first = shards.front();
  // Of all so far, since two may share a library that the first did not load.
  Code code;
  std::map<std::string, const Opening*> first_by_processor;
  std::vector<const SavedShard*> line(shard_of(first).count);
  for (const SavedShard& saved : shards) {
    const std::string folder = saved.folder.string();
    const Shard shard = shard_of(saved);
    if (shard.count == 0) throw InputError("{} is no shard: it was run without --shard", folder);
    const auto refuse_if = [&](const std::string& reason) {
      if (reason.empty()) return;
      throw InputError("shard {} in {} is foreign to the run in {}: {}", shard_text(shard), folder,
                       first.folder.string(), reason);
    };
    for (const Opening& opening : saved.journal.openings)
      refuse_if(disagreement(first.journal.openings.front(), opening));
    Code own = saved.journal.code();
    refuse_if(changed_code(code, own));
    refuse_if(changed_code(own, own));
    code.merge(own);
    for (const Opening& opening : saved.journal.openings) {
      for (const auto& [processor, earlier] : first_by_processor)
        refuse_if(other_code_at_start(*earlier, opening));
      first_by_processor.try_emplace(processor_of(opening), &opening);
    }
    const SavedShard*& place = line[shard.index];
    if (place != nullptr) {
      throw InputError("shard {} is repeated: it is in {} and in {}", shard_text(shard),
                       place->folder.string(), folder);
    }
    place = &saved;
  }
  return line;
}

// Such as "shard 3/8 is missing"; a stretch of them gets one line.
void name_missing(const std::vector<const SavedShard*>& line, std::vector<std::string>& lacks) {
  for (std::size_t first = 0; first < line.size(); ++first) {
    if (line[first] != nullptr) continue;
    std::size_t last = first;
    while (last + 1 < line.size() && line[last + 1] == nullptr) ++last;
    const std::string name = shard_text({first, line.size()});
    lacks.push_back(last == first ? fmt::format("shard {} is missing", name)
                                  : fmt::format("shards {} to {} are missing", name,
                                                shard_text({last, line.size()})));
    first = last;
  }
}

void add_slices(SavedShard& saved, const Owners& owners, Schedule& schedule) {
  try {
    for (FinishedSlice& finished : saved.journal.slices) {
      const Job job = schedule.place_of(finished);
      if (owners[job.case_number][job.slice_number] != shard_of(saved).index)
        throw InputError("it holds a slice of another shard");
      schedule.add_journalled(std::move(finished));
    }
    saved.journal.slices = {};
  } catch (const InputError& error) {
    throw InputError("shard {} in {} is foreign: {}", shard_text(shard_of(saved)),
                     saved.folder.string(), error.what());
  }
}

// Fills the result's cases, and returns how many slices each shard has left to run.
std::vector<std::size_t> merge_slices(const std::vector<PlannedCase>& plan, const Owners& owners,
                                      Schedule& schedule, Result& result) {
  std::vector<std::size_t> left(result.selection.shard.count);
  result.selection.shard = {};
  while (const std::optional<Job> job = schedule.take()) {
    std::optional<FinishedSlice> finished = schedule.take_journalled(*job);
    if (finished ? finished->was_interrupted : !schedule.is_given_up(job->case_number))
      ++left[owners[job->case_number][job->slice_number]];
    if (schedule.finish(*job, std::move(finished).value_or(FinishedSlice())))
      conclude_case(result, plan[job->case_number], 0, schedule.results()[job->case_number]);
  }
  result.cases = std::move(schedule.results());
  return left;
}

}  // namespace

Result merge_shards(std::vector<SavedShard> shards, std::vector<std::string> lacks) {
  name_missing(line_up(shards), lacks);
  std::ranges::sort(shards, {}, [](const SavedShard& saved) { return shard_of(saved).index; });

  std::vector<Opening> openings;
  double seconds = 0;
  for (const SavedShard& saved : shards) {
    openings.insert(openings.end(), saved.journal.openings.begin(), saved.journal.openings.end());
    seconds += saved.journal.seconds();
  }
  Result result = openings.front().run;
  join_attempts(openings, result);
  result.seconds = seconds;
  result.resumed = openings.size() > shards.size();
  const std::vector<PlannedCase> plan = select_cases(result.target, result.selection);
  if (sha256_of_plan(plan, result.selection.seed) != result.plan_sha256)
    throw InputError("the shards' plan is not this program's; merge with the one that ran them");

  const Owners owners = deal_slices(plan, result.selection.shard.count);
  Schedule schedule(plan);
  for (SavedShard& saved : shards) add_slices(saved, owners, schedule);
  const std::vector<std::size_t> left = merge_slices(plan, owners, schedule, result);
  for (const SavedShard& saved : shards) {
    const Shard shard = shard_of(saved);
    if (left[shard.index] == 0 && saved.has_result) continue;
    lacks.push_back(fmt::format("shard {} in {} is unfinished: {}; run it again with --resume",
                                shard_text(shard), saved.folder.string(),
                                left[shard.index] == 0
                                    ? "its last run left no result"
                                    : grouped(left[shard.index]) + " of its slices are left"));
  }
  result.lacks = std::move(lacks);
  result.formats = judge_formats(result);
  return result;
}

}  // namespace mxconform
