#include "reports/terminal.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <set>

#include "oracle/notation.hpp"
#include "reports/faults.hpp"
#include "reports/text.hpp"
#include "results/verdicts.hpp"
#include "spec/conformance.hpp"

namespace mxconform {
namespace {

constexpr std::size_t kMostReasonsShown = 3;

void print_heading(Verdict verdict, const std::string& text) {
  constexpr const char* kLabels[] = {"PASS ", "WARN ", "ERROR", "FAIL "};
  constexpr int kColours[] = {32, 33, 35, 31};
  static const bool coloured = isatty(STDOUT_FILENO) != 0 && std::getenv("NO_COLOR") == nullptr;
  const auto i = static_cast<std::size_t>(verdict);
  fmt::print("{} {}\n",
             coloured ? fmt::format("\x1b[1;{}m{}\x1b[0m", kColours[i], kLabels[i]) : kLabels[i],
             printable(text));
}

// Nothing, if the text is empty.
void print_detail(const std::string& text) {
  for (const std::string& line : split(printable(text), '\n')) fmt::print("      {}\n", line);
}

// One fault shows in many cases: each requirement is printed once.
void print_fault(const Fault& fault) {
  const CaseResult& result = fault.result();
  const Finding& finding = fault.finding();
  const Verdict verdict = fails(finding.level) ? Verdict::kFail : Verdict::kWarn;
  const bool needs_mark = !mx_mark(result.operation).empty() && finding.clause != "not MX";
  print_heading(verdict, fmt::format("{}  {}   {}   {}{}", result.operation, result.name,
                                     count_text(result, finding), clause_text(finding),
                                     needs_mark ? "   (not MX)" : ""));
  print_detail(finding.example.description);
  print_detail(finding.requirement);
  print_detail(finding.diagnosis);
  if (finding.count > 1) print_detail(ranges_text(finding));
  print_detail(lone_input_text(finding));
  std::vector<std::string> also_in;
  for (const Sighting& other : std::span(fault.sightings).subspan(1))
    also_in.push_back(other.result->name);
  if (!also_in.empty()) print_detail(fmt::format("Also in: {}", fmt::join(also_in, ", ")));
  print_detail(finding.replay);
}

void print_errors(std::span<const CaseResult> cases) {
  std::set<std::string> printed;
  for (const CaseResult& result : cases) {
    if (result.is_complete()) continue;
    print_heading(Verdict::kError, fmt::format("{}  {}   {}", result.operation, result.name,
                                               shortfall_text(result)));
    for (const SliceError& error : result.errors) {
      if (!printed.insert(error.message).second) continue;
      print_detail(error_text(error));
      print_detail(error.replay);
    }
  }
}

void print_pass(const OperationResult& result) {
  const std::vector<const CaseResult*>& cases = result.cases;
  const CaseResult& first = *cases.front();
  print_heading(
      Verdict::kPass,
      fmt::format("{}  {}   {} {}{}", first.operation,
                  cases.size() == 1 ? first.name
                                    : fmt::format("{} {} cases", cases.size(), name_of(first.tier)),
                  grouped(result.checked), cases.size() == 1 ? first.unit : "checks",
                  is_mx(result.operation) ? "" : "   (not MX)"));
}

// What a reader asks first, and cannot tell from a pass.
void print_remarks(std::span<const CaseResult> cases) {
  std::vector<std::string> not_judged;
  for (const CaseResult& result : cases) {
    const ChoiceMade* rule = result.tally.made(choice::kScaleRule);
    if (rule != nullptr && result.verdict != Verdict::kFail)
      print_detail(fmt::format("Scale rule: {}", choice_text(*rule)));
    for (const auto& [measured, label] :
         {std::pair(&choice::kAccumulator, "Accumulator"), {&choice::kWorstError, "Worst error"}}) {
      if (const ChoiceMade* made = result.tally.made(*measured))
        print_detail(fmt::format("{}: {}", label, choice_text(*made)));
    }
    if (result.is_complete() && result.tally.not_judged() > 0) {
      not_judged.push_back(fmt::format("{} of {} in {}", grouped(result.tally.not_judged()),
                                       grouped(result.planned), result.name));
    }
    if (!result.not_run.empty())
      print_detail(fmt::format("Not run in {}: {}", result.name, result.not_run));
  }
  if (!not_judged.empty()) print_detail(fmt::format("Not judged: {}", fmt::join(not_judged, "; ")));
  if (parse_operation(cases.front().operation).seeds_itself)
    print_detail("Unrepeatable: the target seeds itself.");
}

// Of one operation.
void print_cases(std::span<const CaseResult> cases) {
  const OperationResult result = by_operation(cases).at(0);
  if (result.verdict == Verdict::kPass) print_pass(result);
  std::ranges::for_each(result.faults, print_fault);
  print_errors(cases);
  print_remarks(cases);
}

void print_target(const std::string& title, const Description& target) {
  print_line(title);
  for (const auto& [key, value] : target.facts) print_detail(fmt::format("{}: {}", key, value));
}

}  // namespace

void print_line(const std::string& text) { fmt::print("{}\n", printable(text)); }

void TerminalReport::started(const Result& result, const std::string& notice) {
  print_target(title_text(result), result.target);
  if (!notice.empty()) print_line(notice);
  std::fflush(stdout);
  progress_.emplace();
}

void TerminalReport::progressed(Headway headway) { progress_->show(headway); }

void TerminalReport::finished(std::span<const CaseResult> cases) {
  progress_->clear();
  print_cases(cases);
  std::fflush(stdout);
}

void TerminalReport::summarize(const Result& result) {
  progress_.reset();
  for (const std::string& lack : result.lacks) print_heading(Verdict::kError, lack);
  fmt::print("\n");
  print_formats(result);
  std::uint64_t checked = 0;
  for (const CaseResult& finished : result.cases) checked += finished.tally.checked;
  fmt::print("Cases: {}. {} checks in {:.1f} s{}.{}\n", case_counts_text(result), grouped(checked),
             result.seconds, unjudged_text(unjudged_in(result.cases)),
             result.resumed ? " The run was resumed." : "");
}

void print_formats(const Result& result) {
  for (const auto& [format, verdict] : result.formats) {
    if (verdict.conformance == Conformance::kNotOffered) continue;
    const auto shown =
        std::span(verdict.reasons).first(std::min(verdict.reasons.size(), kMostReasonsShown));
    const std::size_t more = verdict.reasons.size() - shown.size();
    const std::string reasons =
        fmt::format("{}{}", fmt::join(shown, "; "), more > 0 ? fmt::format("; {} more", more) : "");
    fmt::print("{:<11} {}{}\n", format, name_of(verdict.conformance),
               reasons.empty() ? "" : " (" + printable(reasons) + ")");
    if (const std::vector<std::string> notes = format_notes(result, format); !notes.empty())
      fmt::print("{:<11} {}.\n", "", printable(fmt::to_string(fmt::join(notes, ". "))));
  }
}

void print_result(const std::string& title, const Result& result) {
  print_target(title, result.target);
  for (std::span rest(result.cases); !rest.empty();) {
    const auto end = std::ranges::find_if(rest, [&](const CaseResult& next) {
      return next.operation != rest.front().operation || next.tier != rest.front().tier;
    });
    print_cases({rest.begin(), end});
    rest = {end, rest.end()};
  }
  TerminalReport().summarize(result);
}

void print_combined(const Result& combined) {
  print_line(title_text(combined));
  for (std::size_t number = 1; number <= combined.parts.size(); ++number) {
    const auto& [run, result_sha256, in_full] = combined.parts[number - 1];
    print_target(fmt::format("\nPart {}: {}", number, title_text(run)), run.target);
    print_detail("SHA-256 of its result: " + result_sha256);
    if (!run.adapter_sha256.empty())
      print_detail("SHA-256 of its adapter or file: " + run.adapter_sha256);
    const std::span cases(std::ranges::equal_range(combined.cases, number, {}, &CaseResult::part));
    const std::vector<OperationResult> operations = by_operation(cases);
    for (const OperationResult& operation : operations) {
      print_heading(operation.verdict,
                    fmt::format("{}   {}   {} checks{}", operation.operation.name,
                                origin_text(combined, *operation.cases.front()),
                                grouped(operation.checked), unjudged_text(operation.not_judged)));
    }
    for (const OperationResult& operation : operations)
      std::ranges::for_each(operation.faults, print_fault);
    print_errors(cases);
  }
  TerminalReport().summarize(combined);
}

void print_objections(std::span<const Objection> objections) {
  for (const Objection& objection : objections) {
    print_heading(objection.verdict, objection.operation.empty()
                                         ? objection.message
                                         : objection.operation + "  " + objection.message);
  }
}

void print_gate(const Result& result) {
  print_objections(result.gate.objections);
  if (!result.gate.has_baseline) return;
  const std::vector<OperationResult> operations = by_operation(result.cases);
  fmt::print("Baseline: {}. Known faults: {}.\n",
             exit_status_of(result) == ExitStatus::kPassed ? "matched" : "the run does not pass",
             std::ranges::count_if(gravest_first(operations), &Fault::is_known));
}

}  // namespace mxconform
