#include "suites/diagnosis.hpp"

#include <fmt/core.h>

#include "oracle/notation.hpp"
#include "suites/behaviour.hpp"
#include "suites/pattern.hpp"
#include "suites/rivals.hpp"

namespace mxconform {
namespace {

// Fewer wrong inputs can share a lane by chance.
constexpr std::uint64_t kFewestForSite = 16;

std::string named_cause(const Operation& operation, const Case& finished, const Tally& tally) {
  if (tally.checked != finished.planned) return "";
  const std::optional<Behaviour> behaviour = behaviour_in(operation, finished, tally);
  const std::string rival = behaviour ? matching_rival(*behaviour) : "";
  if (rival.empty()) return "";
  return fmt::format("On {} this matches {}.",
                     behaviour->has_every_input
                         ? "every input"
                         : fmt::format("all {} inputs of this case", grouped(tally.checked)),
                     rival);
}

}  // namespace

void diagnose(const Operation& operation, const Case& finished, Tally& tally) {
  if (tally.findings.empty()) return;
  const std::string cause = named_cause(operation, finished, tally);
  const bool takes_codes = operation.kind == Kind::kDecode || operation.kind == Kind::kDequantize;
  // Elsewhere an input keeps to one place: in a sweep, every tie is in lane 0.
  const bool moves_inputs = finished.name == "lanes" || finished.name == "tails";
  for (Finding& finding : tally.findings) {
    if (!moves_inputs || finding.count < kFewestForSite)
      finding.pattern = without_site(finding.pattern);
    // A property keeps one shrunk example, which is no pattern.
    if (!finding.diagnosis.empty() || finding.pattern.traits == Pattern().traits ||
        finished.unit == "trials")
      continue;
    const std::string pattern =
        pattern_text(finding.pattern, takes_codes ? *operation.a.element : *operation.value);
    if (!cause.empty()) {
      finding.diagnosis = cause;
    } else if (!pattern.empty()) {
      finding.diagnosis = fmt::format(
          "{} {}.",
          finished.unit == "blocks" ? "Every wrong block has an element that" : "Every wrong input",
          pattern);
    }
  }
}

}  // namespace mxconform
