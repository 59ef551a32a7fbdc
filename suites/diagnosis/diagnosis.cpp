#include "suites/diagnosis/diagnosis.hpp"

#include <fmt/core.h>

#include "oracle/notation.hpp"
#include "suites/diagnosis/behaviour.hpp"
#include "suites/diagnosis/conversion_hypotheses.hpp"
#include "suites/diagnosis/pattern.hpp"
#include "suites/diagnosis/product_pattern.hpp"

namespace mxconform {
namespace {

// Fewer wrong inputs can share a lane by chance.
constexpr std::uint64_t kFewestForSite = 16;

std::string named_cause(const Operation& operation, const Case& finished, const Tally& tally) {
  if (tally.checked + tally.not_judged() != finished.planned) return "";
  const std::optional<Behaviour> behaviour = behaviour_in(operation, finished, tally);
  const std::string hypothesis = behaviour ? matching_hypothesis(*behaviour) : "";
  if (hypothesis.empty()) return "";
  return fmt::format("On {} this matches {}.",
                     behaviour->has_every_input
                         ? "every input"
                         : fmt::format("all {} inputs of this case", grouped(finished.planned)),
                     hypothesis);
}

std::string pattern_sentence(const Operation& operation, const Case& finished,
                             const Finding& finding) {
  std::string_view subject =
      finished.unit == "blocks" ? "wrong block has an element that" : "wrong input";
  if (finding.breaks(clause::kStaysInOutput)) {
    subject = "stray write";
  } else if (operation.is_product()) {
    return fmt::format("Every wrong result {}.", product_pattern_text(finding.pattern));
  }
  const bool takes_codes = operation.value == nullptr || operation.kind == Kind::kDecode ||
                           operation.kind == Kind::kDequantize;
  const std::string text =
      pattern_text(finding.pattern, takes_codes ? *operation.a.element : *operation.value);
  return text.empty() ? "No one sign, class or range holds all that are wrong."
                      : fmt::format("Every {} {}.", subject, text);
}

}  // namespace

void diagnose(const Operation& operation, const Case& finished, Tally& tally) {
  if (tally.findings.empty()) return;
  const std::string cause = named_cause(operation, finished, tally);
  // Elsewhere an input keeps to one place: in a sweep, every tie is in lane 0.
  const bool moves_inputs = finished.name == "lanes" || finished.name == "tails";
  for (Finding& finding : tally.findings) {
    if (!operation.is_product() && (!moves_inputs || finding.count < kFewestForSite))
      finding.pattern = without_site(finding.pattern);
    // A property keeps one shrunk example, which is no pattern.
    if (finding.pattern.traits == Pattern().traits || finished.unit == "trials") continue;
    if (finding.diagnosis.empty()) {
      finding.diagnosis = cause.empty() || finding.breaks(clause::kStaysInOutput)
                              ? pattern_sentence(operation, finished, finding)
                              : cause;
    } else if (operation.is_product()) {
      // Its judge speaks of one call, and the pattern of the whole case.
      finding.diagnosis += " " + pattern_sentence(operation, finished, finding);
    }
  }
}

}  // namespace mxconform
