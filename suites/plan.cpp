#include "suites/plan.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "spec/conformance.hpp"
#include "suites/core/digest.hpp"
#include "suites/diagnosis/diagnosis.hpp"

namespace mxconform {
namespace {

// Where one choice must hold throughout, the rarer one is the fault.
void judge_consistency(const Choice& choice, Tally& tally) {
  const ChoiceMade* made = tally.made(choice);
  if (made == nullptr || made->values.size() < 2) return;
  const auto [rare, usual] = std::ranges::minmax_element(
      made->values, {}, [](const auto& value) { return value.second.count; });
  tally.wrong += rare->second.count;
  Finding& finding = tally.blame(*choice.one_throughout, rare->second.count);
  finding.diagnosis =
      fmt::format("It gives {} for {} of these inputs, and {} for {}.", rare->second.text,
                  rare->second.count, usual->second.text, usual->second.count);
  finding.digest_new(digest_of(rare->second.input + rare->second.text));
  finding.example = {rare->second.input,
                     rare->first,
                     {usual->first},
                     fmt::format("{} gave {}, but {} gave {}", rare->second.input,
                                 rare->second.text, usual->second.input, usual->second.text)};
}

}  // namespace

const Suite& suite_of(const Operation& operation) {
  // In the order of Kind.
  static constexpr const Suite* kSuites[] = {&kElementSuite,    &kElementSuite,  &kLimitsSuite,
                                             &kPackingSuite,    &kPackingSuite,  &kElementSuite,
                                             &kDequantizeSuite, &kQuantizeSuite, &kAffineSuite,
                                             &kProductSuite,    &kProductSuite};
  static_assert(std::size(kSuites) == std::size(Names<Kind>::kValues));
  return *kSuites[static_cast<std::size_t>(operation.kind)];
}

std::vector<Case> plan_cases(const Declaration& declaration, std::uint64_t seed) {
  return at_place("operation '" + declaration.operation.name + "': ", [&] {
    std::vector<Case> cases = suite_of(declaration.operation).cases(declaration, seed);
    std::ranges::stable_sort(cases, {}, &Case::tier);
    return cases;
  });
}

Case plan_input_case(const Declaration& declaration, std::uint64_t seed, std::string_view input) {
  return at_place("--input for " + declaration.operation.name + ": ", [&] {
    const auto input_case = suite_of(declaration.operation).input_case;
    if (input_case != nullptr) return input_case(declaration, seed, input);
    throw InputError("it has no single input; replay it with --case and --index");
  });
}

void conclude(const Operation& operation, const Case& finished, Tally& tally) {
  if (finished.conclude) finished.conclude(tally);
  for (const Choice* choice : choice::kAll) {
    if (choice->one_throughout != nullptr) judge_consistency(*choice, tally);
  }
  for (Finding& finding : tally.findings) finding.level = level_for(operation, finding.level);
  diagnose(suite_of(operation), operation, finished, tally);
  std::ranges::stable_sort(tally.findings, {}, &Finding::level);
}

}  // namespace mxconform
