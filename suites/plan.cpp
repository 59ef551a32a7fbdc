#include "suites/plan.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "spec/conformance.hpp"
#include "suites/affine_cases.hpp"
#include "suites/dequantize_cases.hpp"
#include "suites/diagnosis.hpp"
#include "suites/digest.hpp"
#include "suites/element_cases.hpp"
#include "suites/element_judge.hpp"
#include "suites/limits_case.hpp"
#include "suites/pack_cases.hpp"
#include "suites/product_cases.hpp"
#include "suites/quantize_cases.hpp"

namespace mxconform {
namespace {

std::vector<Case> cases_of(const Declaration& declaration, std::uint64_t seed) {
  switch (declaration.operation.kind) {
    case Kind::kEncode:
    case Kind::kDecode:
    case Kind::kScaledEncode:
      return element_cases(declaration, seed);
    case Kind::kPack:
    case Kind::kUnpack:
      return pack_cases(declaration, seed);
    case Kind::kDequantize:
      return dequantize_cases(declaration, seed);
    case Kind::kQuantize:
      return quantize_cases(declaration, seed);
    case Kind::kAffine:
      return affine_cases(declaration, seed);
    case Kind::kLimits:
      return {limits_case(declaration)};
    case Kind::kDot:
    case Kind::kGemm:
      return product_cases(declaration, seed);
    default:
      return {};
  }
}

Case input_case_of(const Declaration& declaration, std::uint64_t seed, std::string_view input) {
  switch (declaration.operation.kind) {
    case Kind::kEncode:
    case Kind::kDecode:
    case Kind::kScaledEncode:
      return element_input_case(declaration, seed, input);
    case Kind::kDot:
    case Kind::kGemm:
      return product_input_case(declaration, seed, input);
    case Kind::kDequantize:
      return dequantize_input_case(declaration, seed, input);
    case Kind::kQuantize:
      return quantize_input_case(declaration, seed, input);
    case Kind::kAffine:
      return affine_input_case(declaration, seed, input);
    default:
      throw InputError("it has no single input; replay it with --case and --index");
  }
}

std::string_view type_name(const Format& format) {
  return format.bits <= 8 ? "u8" : format.bits == 16 ? "u16" : format.name;
}

// Where one choice must hold throughout, the rarer one is the fault.
void judge_consistency(const Choice& choice, Tally& tally) {
  const auto made = tally.choices.find(std::string(choice.topic));
  if (made == tally.choices.end() || made->second.values.size() < 2) return;
  const auto [rare, usual] = std::ranges::minmax_element(
      made->second.values, {}, [](const auto& value) { return value.second.count; });
  const auto code = [](const std::string& text) { return text.substr(0, text.find(' ')); };
  tally.wrong += rare->second.count;
  Finding& finding = tally.blame(*choice.one_throughout, rare->second.count);
  finding.diagnosis = fmt::format("It gives {} for {} of these inputs, and {} for {}.", rare->first,
                                  rare->second.count, usual->first, usual->second.count);
  finding.digest_new(digest_of(rare->second.input + rare->first));
  finding.example = {rare->second.input,
                     code(rare->first),
                     {code(usual->first)},
                     fmt::format("{} gave {}, but {} gave {}", rare->second.input, rare->first,
                                 usual->second.input, usual->first)};
}

}  // namespace

std::vector<Case> plan_cases(const Declaration& declaration, std::uint64_t seed) {
  try {
    std::vector<Case> cases = cases_of(declaration, seed);
    std::ranges::stable_sort(cases, {}, &Case::tier);
    return cases;
  } catch (const InputError& error) {
    throw InputError(fmt::format("operation '{}': {}", declaration.operation.name, error.what()));
  }
}

Case plan_input_case(const Declaration& declaration, std::uint64_t seed, std::string_view input) {
  try {
    return input_case_of(declaration, seed, input);
  } catch (const InputError& error) {
    throw InputError(fmt::format("--input for {}: {}", declaration.operation.name, error.what()));
  }
}

std::string fitting_signature(const Operation& operation) {
  const std::string_view value = operation.value != nullptr ? type_name(*operation.value) : "";
  const std::string_view random = operation.takes_random_words() ? ",u32" : "";
  const Layout& layout = operation.a.layout;
  const bool block_by_block = layout.axis == 1 && layout.scales == ScaleLayout::kLinear &&
                              !operation.has_tensor_scale && !operation.returns_amax &&
                              !operation.returns_reciprocal;
  switch (operation.kind) {
    case Kind::kEncode:
      return fmt::format("value {}{} -> u8", value, random);
    case Kind::kDecode:
      return fmt::format("value u8 -> {}", value);
    case Kind::kLimits:
      return "limits -> f64";
    case Kind::kScaledEncode:
      return fmt::format("value {},{}{} -> u8", value, type_name(scale_format(operation)), random);
    case Kind::kQuantize:
      if (!block_by_block) return "";
      return fmt::format("block {} -> u8,u8", value);
    case Kind::kDequantize:
      if (!block_by_block) return "";
      return fmt::format("block u8,u8 -> {}", value);
    case Kind::kDot:
      if (!block_by_block || operation.b.layout.scales != ScaleLayout::kLinear ||
          !operation.a.is_scaled() || !operation.b.is_scaled())
        return "";
      return fmt::format(
          "block u8,u8,u8,u8{} -> {}",
          operation.addend != nullptr ? fmt::format(",{}", type_name(*operation.addend)) : "",
          value);
    default:
      return "";
  }
}

void conclude(const Operation& operation, const Case& finished, Tally& tally) {
  if (finished.conclude) finished.conclude(tally);
  judge_consistency(choice::kInt8Lowest, tally);
  for (Finding& finding : tally.findings) {
    if (finding.level == Level::kMust && !is_bound_by_specification(operation))
      finding.level = Level::kDeclaration;
  }
  diagnose(operation, finished, tally);
  std::ranges::stable_sort(tally.findings, {}, &Finding::level);
}

}  // namespace mxconform
