#include "suites/plan.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "spec/conformance.hpp"
#include "suites/blocks/dequantize.hpp"
#include "suites/blocks/packing.hpp"
#include "suites/blocks/quantize_cases.hpp"
#include "suites/core/digest.hpp"
#include "suites/diagnosis/diagnosis.hpp"
#include "suites/elements/affine.hpp"
#include "suites/elements/cases.hpp"
#include "suites/elements/limits.hpp"
#include "suites/products/cases.hpp"

namespace mxconform {
namespace {

[[noreturn]] Case no_input_case(const Declaration& /*declaration*/, std::uint64_t /*seed*/,
                                std::string_view /*input*/) {
  throw InputError("it has no single input; replay it with --case and --index");
}

// What plans one kind of operation.
struct Suite {
  std::vector<Case> (*cases)(const Declaration&, std::uint64_t seed);
  Case (*input_case)(const Declaration&, std::uint64_t seed, std::string_view input);
};

Suite suite_of(Kind kind) {
  switch (kind) {
    case Kind::kEncode:
    case Kind::kDecode:
    case Kind::kScaledEncode:
      return {element_cases, element_input_case};
    case Kind::kLimits:
      return {[](const Declaration& declaration, std::uint64_t) {
                return std::vector{limits_case(declaration)};
              },
              no_input_case};
    case Kind::kPack:
    case Kind::kUnpack:
      return {pack_cases, no_input_case};
    case Kind::kDequantize:
      return {dequantize_cases, dequantize_input_case};
    case Kind::kQuantize:
      return {quantize_cases, quantize_input_case};
    case Kind::kAffine:
      return {affine_cases, affine_input_case};
    case Kind::kDot:
    case Kind::kGemm:
      return {product_cases, product_input_case};
  }
  throw std::logic_error("no such kind");
}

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

std::vector<Case> plan_cases(const Declaration& declaration, std::uint64_t seed) {
  try {
    std::vector<Case> cases = suite_of(declaration.operation.kind).cases(declaration, seed);
    std::ranges::stable_sort(cases, {}, &Case::tier);
    return cases;
  } catch (const InputError& error) {
    throw InputError(fmt::format("operation '{}': {}", declaration.operation.name, error.what()));
  }
}

Case plan_input_case(const Declaration& declaration, std::uint64_t seed, std::string_view input) {
  try {
    return suite_of(declaration.operation.kind).input_case(declaration, seed, input);
  } catch (const InputError& error) {
    throw InputError(fmt::format("--input for {}: {}", declaration.operation.name, error.what()));
  }
}

void conclude(const Operation& operation, const Case& finished, Tally& tally) {
  if (finished.conclude) finished.conclude(tally);
  judge_consistency(choice::kInt8Lowest, tally);
  for (Finding& finding : tally.findings) finding.level = level_for(operation, finding.level);
  diagnose(operation, finished, tally);
  std::ranges::stable_sort(tally.findings, {}, &Finding::level);
}

}  // namespace mxconform
