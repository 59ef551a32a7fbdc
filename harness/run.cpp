#include "harness/run.hpp"

#include <fmt/core.h>
#include <sched.h>

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <thread>

#include "harness/declarations.hpp"
#include "harness/hashes.hpp"
#include "harness/machine.hpp"
#include "harness/replay.hpp"
#include "harness/schedule.hpp"
#include "harness/verdicts.hpp"
#include "suites/plan.hpp"

namespace mxconform {
namespace {

using namespace std::chrono_literals;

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

class Pool {
 public:
  Pool(const Result& result, const std::vector<PlannedCase>& planned, Observer& observer)
      : result_(result),
        planned_(planned),
        observer_(observer),
        schedule_(planned),
        concluded_(planned.size()) {
    for (const PlannedCase& entry : planned) slice_count_ += entry.slices.size();
  }

  std::vector<CaseResult> run(std::deque<Worker>& workers) {
    running_.resize(workers.size());
    std::size_t working = workers.size();
    std::condition_variable thread_ended;
    std::vector<std::jthread> threads;
    std::unique_lock lock(mutex_);
    for (std::size_t i = 0; i < workers.size(); ++i) {
      threads.emplace_back([&, i] {
        work(workers[i], running_[i]);
        workers[i].retire();
        const std::lock_guard ending(mutex_);
        --working;
        thread_ended.notify_one();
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
    Replayer replayer(result_.argument, result_.selection, planned, worker);
    Answer answer;
    std::optional<SliceError> error;
    if (!schedule_.is_given_up(job.case_number)) {
      lock.unlock();
      answer = worker.ask(replayer.request_for(slice));
      if (answer.mishap) error = replayer.narrow(slice, *answer.mishap);
      lock.lock();
    }
    running.reset();
    advance(done_, job, slice.end - slice.first);
    if (!schedule_.finish(job, std::move(answer.tally), std::move(error))) return;

    lock.unlock();
    conclude_case(planned, replayer, schedule_.results()[job.case_number]);
    lock.lock();
    concluded_[job.case_number] = true;
    announce();
  }

  void conclude_case(const PlannedCase& planned, Replayer& replayer, CaseResult& result) const {
    // One batch has no count of its own in the plan.
    if (result_.selection.index >= 0 && result.errors.empty())
      result.planned = result.tally.checked;
    conclude(planned.operation(), planned.plan, result.tally);
    for (Finding& finding : result.tally.findings) finding.replay = replayer.command_for(finding);
    result.verdict = verdict_of(result, result_.selection.strict);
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
  Observer& observer_;
  std::mutex mutex_;
  Schedule schedule_;
  std::vector<std::optional<Job>> running_;
  std::vector<bool> concluded_;
  std::size_t announced_ = 0;
  std::size_t slice_count_ = 0;
  Headway done_;
  std::exception_ptr failure_;
};

}  // namespace

unsigned available_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof(cores), &cores) == 0
             ? CPU_COUNT(&cores)
             : std::max(std::thread::hardware_concurrency(), 1U);
}

Description describe_target(const Launch& launch) {
  Worker worker(launch, {launch.variant}, RunOptions().timeout);
  const Description& description = available_description(launch, worker);
  declarations_of(description);
  return description;
}

Result run_target(const Launch& launch, const RunOptions& options, Observer& observer) {
  const auto began = std::chrono::steady_clock::now();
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
  if (launch.is_family && launch.variant.empty()) {
    throw InputError(fmt::format("name one of them, as {0}:NAME; `mxconform list {0}` prints them",
                                 launch.argument));
  }
  if (start.device >= std::max(target.device_count, 1U)) {
    throw InputError(fmt::format("--device {}: it has {} devices, numbered from 0", start.device,
                                 target.device_count));
  }

  const std::vector<PlannedCase> planned = select_cases(target, options.selection);
  result.adapter_sha256 = sha256_of_file(launch.file);
  result.plan_sha256 = sha256_of_plan(planned, options.selection.seed);

  const unsigned count = target.device_count == 0 ? options.jobs
                         : options.device         ? 1
                                                  : target.device_count;
  while (workers.size() < count) {
    if (target.device_count > 0) ++start.device;
    workers.emplace_back(launch, start, options.timeout).expect(target);
  }
  observer.started(result);
  result.cases = Pool(result, planned, observer).run(workers);
  result.formats = judge_formats(result);
  result.seconds = Worker::Seconds(std::chrono::steady_clock::now() - began).count();
  return result;
}

}  // namespace mxconform
