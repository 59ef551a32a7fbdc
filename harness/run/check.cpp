#include "harness/run/check.hpp"

#include <fmt/format.h>

#include <chrono>
#include <cmath>
#include <future>
#include <thread>

#include "harness/run/replay.hpp"
#include "oracle/notation.hpp"
#include "results/combined.hpp"
#include "results/hashes.hpp"
#include "results/machine.hpp"
#include "results/verdicts.hpp"
#include "suites/elements/stochastic.hpp"
#include "tables/stimuli.hpp"

namespace mxconform {
namespace {

// Rounded down, so that only a whole is 100%.
std::string share_text(Share share) {
  const double percent =
      std::floor(1e4 * static_cast<double>(share.covered) / static_cast<double>(share.planned)) /
      100;
  return fmt::format("{} of {} planned inputs ({}%)", grouped(share.covered),
                     grouped(share.planned),
                     percent == 0 && share.covered > 0 ? "below 0.01" : fmt::to_string(percent));
}

bool covers(const Recording& recording, Tier tier) {
  return recording.coverage.contains(tier) && recording.coverage.at(tier).is_whole();
}

std::string not_run_text(const Recording& recording, const RecordingOptions& options) {
  if (recording.missing > 0) {
    return fmt::format("{} of the inputs in {}{}{}", grouped(recording.missing), options.expected,
                       recording.first_missing.empty() ? "" : ", first that of ",
                       recording.first_missing);
  }
  if (recording.operation.rounding == Rounding::kStochastic &&
      !recording.tally.counters.contains(kFrequenciesJudged))
    return "how often it rounds each way, which needs more of the rows of `vectors`";
  if (!covers(recording, Tier::kFull)) return "every input that the file does not hold";
  return "lanes, shapes and layouts, of which a table says nothing";
}

Selection selection_of(const CheckOptions& options) {
  return {.seed = options.recording.seed,
          .strict = options.strict,
          .formats_file = options.formats_file,
          .formats = defined_formats()};
}

CaseResult case_of(const Recording& recording, const CheckOptions& options) {
  const std::string& operation = recording.operation.name;
  CaseResult recorded{.operation = operation,
                      .name = kRecordedCase,
                      .tier = covers(recording, Tier::kFull) ? Tier::kFull : Tier::kQuick,
                      .unit = "rows",
                      .planned = recording.rows + recording.missing,
                      .not_run = not_run_text(recording, options.recording),
                      .tally = recording.tally};
  for (const auto& [tier, share] : recording.coverage) {
    recorded.tally.counters[fmt::format("inputs planned at tier {}", name_of(tier))] =
        share.planned;
    recorded.tally.counters[fmt::format("inputs covered at tier {}", name_of(tier))] =
        share.covered;
  }
  for (Finding& finding : recorded.tally.findings) {
    if (finding.example.input.empty()) continue;
    finding.replay = fmt::format("mxconform explain{} {} {}", formats_option(selection_of(options)),
                                 shell_quoted(operation), finding.example.input);
  }
  recorded.verdict = verdict_of(recorded, options.strict);
  return recorded;
}

Description description_of(const Recording& recording, const CheckOptions& options) {
  OfferedOperation offered{.name = recording.operation.name, .engine = kRecordedEngine};
  offered.shapes.length = {recording.length, recording.length};
  Description target{.name = options.name.empty() ? options.recording.file : options.name,
                     .version = options.version,
                     .operations = {offered},
                     .facts = recording.facts};
  for (const auto& [tier, share] : recording.coverage) {
    target.facts[fmt::format("coverage of tier {}", name_of(tier))] =
        fmt::format("{}{}", share_text(share),
                    recording.length != 0 ? fmt::format(" of length {}", recording.length) : "");
  }
  if (recording.coverage.empty()) {
    target.facts["coverage"] =
        fmt::format("none: no rows are planned above length {}", kLongestPlannedRow);
  } else if (covers(recording, Tier::kQuick) && !recording.coverage.contains(Tier::kFull) &&
             recording.operation.rounding != Rounding::kStochastic) {
    target.facts["coverage of tier full"] = "not measured without --tier full";
  }
  return target;
}

}  // namespace

Result check_recording(const CheckOptions& options) {
  const auto began = std::chrono::steady_clock::now();
  const std::string& file = options.recording.file;
  std::packaged_task<std::string(std::stop_token)> hash([&](const std::stop_token& stop) {
    // A pipe can be read only once.
    return file != "-" && std::filesystem::is_regular_file(file) ? sha256_of_file(file, stop) : "";
  });
  std::future<std::string> sha256 = hash.get_future();
  // It is stopped if the file is refused, which must not wait for its last gigabyte.
  const std::jthread hashing(std::move(hash));
  const Recording recording = judge_recording(options.recording);

  Result result{.suite_version = MXCONFORM_VERSION,
                .specification = std::string(kSpecificationRevision),
                .argument = file,
                .target = description_of(recording, options),
                .machine = describe_machine(),
                .selection = selection_of(options),
                .cases = {case_of(recording, options)},
                .adapter_sha256 = sha256.get()};
  // A file counts toward a format's verdict only as far as it holds a tier's every input.
  result.selection.tier = result.cases[0].tier;
  if (!covers(recording, Tier::kQuick)) result.selection.cases = {kRecordedCase};
  result.formats = judge_formats(result);
  result.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
  return result;
}

}  // namespace mxconform
