#include "harness/run/run.hpp"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <thread>

#include "harness/journal/journal.hpp"
#include "harness/run/replay.hpp"
#include "harness/run/schedule.hpp"
#include "results/declarations.hpp"
#include "results/hashes.hpp"
#include "results/machine.hpp"
#include "results/shards.hpp"
#include "results/verdicts.hpp"

namespace mxconform {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

const Description& available_description(const Launch& launch, Worker& worker) {
  const Description& description = worker.description();
  if (!description.unavailable.empty()) throw Unavailable(description.unavailable);
  if (!launch.variant.empty() && description.operations.empty()) {
    std::vector<std::string> names;
    for (const auto& [name, summary] : description.variants) names.push_back(name);
    throw unknown_name("variant", launch.variant, names);
  }
  return description;
}

// The journal, and the time of all attempts.
struct Attempt {
  Journal& journal;
  Clock::time_point began;
  double earlier_seconds;
  double timeout;

  bool runs_again(const FinishedSlice& earlier) const {
    return earlier.was_interrupted || (earlier.hung() && earlier.timeout < timeout);
  }
  double seconds() const { return earlier_seconds + Worker::Seconds(Clock::now() - began).count(); }
};

class Pool {
 public:
  Pool(const Result& result, const std::vector<PlannedCase>& planned, Schedule& schedule,
       const Attempt& attempt, Observer& observer)
      : result_(result),
        planned_(planned),
        attempt_(attempt),
        observer_(observer),
        schedule_(schedule),
        concluded_(planned.size()) {
    for (const PlannedCase& entry : planned) slice_count_ += entry.slices.size();
  }

  // The first worker is alone for `head_start`.
  std::vector<CaseResult> run(std::deque<Worker>& workers, Clock::duration head_start) {
    running_.resize(workers.size());
    std::size_t working = workers.size();
    std::condition_variable thread_ended;
    std::vector<std::jthread> threads;
    std::unique_lock lock(mutex_);
    for (std::size_t i = 0; i < workers.size(); ++i) {
      threads.emplace_back([&, i] {
        if (i > 0) {
          std::unique_lock waiting(mutex_);
          thread_ended.wait_for(waiting, head_start, [&] { return working < workers.size(); });
        }
        work(workers[i], running_[i]);
        workers[i].retire();
        const std::lock_guard ending(mutex_);
        --working;
        thread_ended.notify_all();
      });
    }
    while (!thread_ended.wait_for(lock, 100ms, [&] { return working == 0; }))
      observer_.progressed(done(workers));
    lock.unlock();
    threads.clear();
    if (failure_) std::rethrow_exception(failure_);
    return std::move(schedule_.results());
  }

 private:
  void work(Worker& worker, std::optional<Job>& job) {
    std::unique_lock lock(mutex_);
    try {
      while (!failure_ && (job = schedule_.take())) run_job(worker, job, lock);
    } catch (...) {
      if (!lock) lock.lock();
      failure_ = std::current_exception();
    }
  }

  // Holds the lock except while the worker runs.
  void run_job(Worker& worker, std::optional<Job>& running, std::unique_lock<std::mutex>& lock) {
    const Job job = *running;
    const PlannedCase& planned = planned_[job.case_number];
    const IndexRange slice = planned.slices[job.slice_number];
    std::optional<FinishedSlice> finished = schedule_.take_journalled(job);
    if (finished && attempt_.runs_again(*finished)) finished.reset();
    if (finished ? finished->loaded_code() : !schedule_.is_given_up(job.case_number)) {
      lock.unlock();
      FinishedSlice anew = run_slice(worker, job);
      // A fault that does not repeat is still a fault.
      if (finished && (finished->error || !finished->tally.findings.empty())) {
        attempt_.journal.check_code(anew.code.files);
      } else {
        attempt_.journal.append(finished.emplace(std::move(anew)));
      }
      lock.lock();
    }
    running.reset();
    advance(done_, job, slice.end - slice.first);
    if (!schedule_.finish(job, std::move(finished).value_or(FinishedSlice()))) return;

    lock.unlock();
    conclude_case(result_, planned, worker.device(), schedule_.results()[job.case_number]);
    lock.lock();
    concluded_[job.case_number] = true;
    announce();
  }

  // All that needs the target is done here, so that a journal is enough to conclude the case.
  FinishedSlice run_slice(Worker& worker, Job job) {
    const PlannedCase& planned = planned_[job.case_number];
    const IndexRange slice = planned.slices[job.slice_number];
    const Replayer replayer(result_.argument, result_.selection, planned, worker.device());
    const Request request = replayer.request_for(slice);
    Answer answer = worker.ask(request);
    FinishedSlice finished{planned.operation_number, planned.case_number, slice,
                           std::move(answer.tally)};
    if (answer.mishap) {
      finished.was_interrupted = answer.mishap->was_interrupted;
      finished.timeout = attempt_.timeout;
      finished.error = replayer.narrow(worker, request, *answer.mishap);
      if (answer.mishap->is_cheap() && request.input.empty()) {
        Tally rest = salvage(worker, replayer, planned.declaration, *finished.error);
        if (rest.findings.size() >= finished.tally.findings.size())
          finished.tally = std::move(rest);
      }
    }
    for (Finding& finding : finished.tally.findings) {
      if (may_give_example(job, finding)) finding.replay = replayer.command_for(worker, finding);
    }
    finished.code = worker.take_code();
    finished.seconds = attempt_.seconds();
    return finished;
  }

  // False if the case will keep the example of another slice.
  bool may_give_example(Job job, const Finding& finding) {
    const std::lock_guard lock(mutex_);
    const std::pair place(finding.rank, job.slice_number);
    auto& best = examples_.try_emplace({job.case_number, finding.id}, place).first->second;
    best = std::min(best, place);
    return best == place;
  }

  void announce() {
    const std::vector<CaseResult>& results = schedule_.results();
    for (std::size_t end = announced_; end < results.size() && concluded_[end];) {
      const CaseResult& last = results[end++];
      if (end < results.size() && results[end].operation == last.operation &&
          results[end].tier == last.tier)
        continue;
      observer_.finished(std::span(results).subspan(announced_, end - announced_));
      announced_ = end;
    }
  }

  // The first `indices` of a job are done.
  void advance(Headway& headway, Job job, std::uint64_t indices) const {
    const PlannedCase& planned = planned_[job.case_number];
    const IndexRange slice = planned.slices[job.slice_number];
    headway.share += static_cast<double>(indices) /
                     static_cast<double>((slice.end - slice.first) * slice_count_);
    headway.checks += planned.plan.planned / planned.plan.indices * indices;
  }

  Headway done(const std::deque<Worker>& workers) const {
    Headway headway = done_;
    for (std::size_t i = 0; i < workers.size(); ++i) {
      if (!running_[i]) continue;
      const IndexRange slice = planned_[running_[i]->case_number].slices[running_[i]->slice_number];
      const std::uint64_t index = workers[i].heartbeat().index;
      if (slice.first <= index && index < slice.end)
        advance(headway, *running_[i], index - slice.first);
    }
    return headway;
  }

  const Result& result_;
  const std::vector<PlannedCase>& planned_;
  const Attempt& attempt_;
  Observer& observer_;
  std::mutex mutex_;
  Schedule& schedule_;
  std::vector<std::optional<Job>> running_;
  std::vector<bool> concluded_;
  // By case and clause: the rank and the slice of the best example so far.
  std::map<std::pair<std::size_t, std::string>, std::pair<std::uint64_t, std::size_t>> examples_;
  std::size_t announced_ = 0;
  std::size_t slice_count_ = 0;
  Headway done_;
  std::exception_ptr failure_;
};

}  // namespace

Description describe_target(const Launch& launch) {
  Worker worker(launch, {launch.variant}, RunOptions().timeout);
  const Description& description = available_description(launch, worker);
  declarations_of(description);
  return description;
}

Result run_target(const Launch& launch, const RunOptions& options, Journal& journal,
                  Observer& observer) {
  const auto began = Clock::now();
  Start start{launch.variant, options.device.value_or(0), named_in_full(options.selection),
              options.selection.seed};
  std::deque<Worker> workers;
  Result result{MXCONFORM_VERSION,
                std::string(kSpecificationRevision),
                launch.argument,
                available_description(launch, workers.emplace_back(launch, start, options.timeout)),
                describe_machine(),
                options.selection};
  const Description& target = result.target;
  // A run waits for each worker that starts to load, so a short one is sooner done without them.
  const auto head_start = target.device_count == 0 ? (Clock::now() - began) / 5 : 0s;
  if (launch.is_family && launch.variant.empty()) {
    throw InputError("name one of them, as {0}:NAME; `mxconform list {0}` prints them",
                     launch.argument);
  }
  if (start.device >= std::max(target.device_count, 1U)) {
    throw InputError("--device {}: it has {} devices, numbered from 0", start.device,
                     target.device_count);
  }

  std::vector<PlannedCase> planned = select_cases(target, options.selection);
  result.adapter_sha256 = sha256_of_file(launch.file);
  result.plan_sha256 = sha256_of_plan(planned, options.selection.seed);
  if (options.selection.is_shard()) planned = share_of(std::move(planned), options.selection.shard);

  Journal::Earlier earlier =
      journal.begin({result, launch.variant, workers.front().take_code().files});
  result.resumed = !earlier.slices.empty();
  const Attempt attempt{journal, began, earlier.seconds, options.timeout.count()};
  Schedule schedule(planned);
  at_place("cannot resume " + journal.path().string() + ": ", [&] {
    for (FinishedSlice& finished : earlier.slices) schedule.add_journalled(std::move(finished));
  });

  const unsigned count = target.device_count == 0 ? options.jobs
                         : options.device         ? 1
                                                  : target.device_count;
  while (workers.size() < count) {
    if (target.device_count > 0) ++start.device;
    workers.emplace_back(launch, start, options.timeout).expect(target);
  }
  observer.started(result, earlier.notice);
  result.cases = Pool(result, planned, schedule, attempt, observer).run(workers, head_start);
  journal.end(result);
  result.formats = judge_formats(result);
  result.seconds = attempt.seconds();
  return result;
}

}  // namespace mxconform
