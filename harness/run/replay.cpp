#include "harness/run/replay.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <utility>

#include "suites/plan.hpp"

namespace mxconform {

std::string shell_quoted(const std::string& word) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("_-./:=,+@%").find(letter) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return word;
  std::string quoted = "'";
  for (const char letter : word)
    quoted += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
  return quoted + "'";
}

Request Replayer::request_for(IndexRange slice) const {
  return {planned_.operation_number, planned_.case_number, selection_.input, slice};
}

SliceError Replayer::narrow(Worker& worker, Request request, Mishap mishap) const {
  const Heartbeat& heartbeat = worker.heartbeat();
  SliceError error{mishap.kind,
                   std::move(mishap.message),
                   request.slice,
                   "",
                   {heartbeat.index, heartbeat.rows, 0, heartbeat.offset}};
  error.replay = batch_command(error.site);
  if (heartbeat.calls_begun == 0 || !heartbeat.rows_are_independent) return error;

  request.slice = {error.site.index, error.site.index + 1};
  request.call = heartbeat.calls_begun - 1;
  request.suspects = {0, heartbeat.rows};
  do {
    if (!worker.ask(request).mishap || heartbeat.suspects.end == 0) return error;
    request.suspects = heartbeat.suspects;
  } while (request.suspects.end - request.suspects.first > 1);
  error.input = heartbeat.suspect_input.data();
  error.site.position = request.suspects.first;
  return error;
}

std::string Replayer::command_for(Worker& worker, const Finding& finding) const {
  const std::string& input = finding.example.input;
  if (input.empty() || !selection_.input.empty()) return batch_command(finding.example.site);
  const std::uint64_t indices =
      plan_input_case(planned_.declaration, selection_.seed, input).indices;
  const Tally alone = worker.ask({planned_.operation_number, 0, input, {0, indices}}).tally;
  const bool shows_alone = std::ranges::count(alone.findings, finding.id, &Finding::id) > 0;
  return shows_alone ? command("--input " + input) : batch_command(finding.example.site);
}

std::string Replayer::command(const std::string& options) const {
  const std::string seed =
      selection_.seed == Selection().seed ? "" : fmt::format(" --seed {}", selection_.seed);
  const std::string device = device_ == 0 ? "" : fmt::format(" --device {}", device_);
  return fmt::format("mxconform run {} --only {} {}{}{}{}", shell_quoted(target_),
                     shell_quoted(planned_.operation().name), options, seed, device,
                     formats_option(selection_));
}

std::string Replayer::batch_command(const Site& site) const {
  if (!selection_.input.empty()) return command("--input " + shell_quoted(selection_.input));
  const Case& plan = planned_.plan;
  // A finding about the whole case has no site.
  const bool one_batch = plan.indices > 1 && (site.length > 0 || site.index > 0);
  return command(fmt::format(
      "--case {}{}{}", plan.name,
      one_batch ? fmt::format(" --index {}", site.index) : fmt::format(" --out {}", kReplayFolder),
      plan.tier == Tier::kDeep ? " --tier deep" : ""));
}

}  // namespace mxconform
