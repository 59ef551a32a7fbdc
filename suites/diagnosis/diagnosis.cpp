#include "suites/diagnosis/diagnosis.hpp"

#include <fmt/core.h>

#include "oracle/notation.hpp"
#include "suites/diagnosis/behaviour.hpp"
#include "suites/diagnosis/pattern.hpp"

namespace mxconform {
namespace {

// Fewer wrong inputs can share a lane by chance.
constexpr std::uint64_t kFewestForSite = 16;

std::string named_cause(const Operation& operation, const Case& finished, const Tally& tally) {
  if (tally.checked + tally.not_judged() != finished.planned) return "";
  const std::optional<Behaviour> behaviour = behaviour_in(operation, finished, tally);
  return behaviour ? matching_hypothesis(*behaviour, fmt::format("all {} inputs of this case",
                                                                 grouped(finished.planned)))
                   : "";
}

}  // namespace

void diagnose(const Suite& suite, const Operation& operation, const Case& finished, Tally& tally) {
  if (tally.findings.empty()) return;
  const std::string cause = named_cause(operation, finished, tally);
  for (Finding& finding : tally.findings) {
    if (suite.has_input_patterns && (!finished.moves_inputs || finding.count < kFewestForSite))
      finding.pattern = without_site(finding.pattern);
    // A property keeps one shrunk example, which is no pattern.
    if (finding.pattern.traits == Pattern().traits || finished.unit == kTrialUnit) continue;
    if (finding.breaks(clause::kStaysInOutput)) {
      finding.diagnosis = pattern_sentence("stray write", finding.pattern, kF32);
    } else if (finding.diagnosis.empty()) {
      finding.diagnosis =
          cause.empty() ? suite.pattern_sentence(operation, finding.pattern) : cause;
    } else if (!suite.has_input_patterns) {
      // Its judge speaks of one call, and the pattern of the whole case.
      finding.diagnosis += " " + suite.pattern_sentence(operation, finding.pattern);
    }
  }
}

}  // namespace mxconform
