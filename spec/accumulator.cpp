#include "spec/accumulator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <numeric>
#include <vector>

namespace mxconform {
namespace {

// Hopper's 13 fraction bits.
constexpr int kMatrixUnitBits = 14;
constexpr int kMostSplits = 16;

const Format* narrower_range(const Format* first, const Format* second) {
  const auto reach = [](const Format* format) {
    return std::pair(format->emax(), format->mantissa_bits);
  };
  return reach(first) < reach(second) ? first : second;
}

Accumulator holding(int bits, const Format& range, const Operation& operation) {
  return {.exact_bits = bits,
          .rounding_bits = bits,
          .unscaled_range = &range,
          .scaled_range = narrower_range(&range, &kF32),
          .operand_range = narrower_range(&range, operation.value),
          .cuts = bits > precision(kF32) ? Cuts::kUnknown : Cuts::kSums};
}

const Format* undeclared_operand_range(const Operation& operation) {
  // Kernels convert the other operand to f16 when one comes as f16.
  return operation.a.element == &kF16 || operation.b.element == &kF16 ? &kF16 : operation.value;
}

Accumulator undeclared(const Operation& operation) {
  Accumulator accumulator = holding(kMatrixUnitBits, kF32, operation);
  accumulator.operand_range = undeclared_operand_range(operation);
  accumulator.cuts = Cuts::kTerms;
  accumulator.splits = operation.value == &kF32 ? 1 : kMostSplits;
  accumulator.rounds_operands = true;
  return accumulator;
}

Model own_model(const std::string& name) {
  Model model{.name = "fused", .widest_element = 16, .is_own = true};
  int read = 0;
  // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): three digits cannot overflow.
  std::sscanf(name.c_str(), "fused-%3d-%3d-%3d%n", &model.products_per_step, &model.aligned_bits,
              &model.result_bits, &read);
  const std::string_view rest = std::string_view(name).substr(read);
  if (read == 0 || (!rest.empty() && rest[0] != '-') || model.products_per_step < 1 ||
      std::min(model.aligned_bits, model.result_bits) < kBf16.mantissa_bits ||
      model.aligned_bits > kEveryBit || model.result_bits > kF32.mantissa_bits) {
    throw InputError(
        "write it like fused-32-13-13 or fused-8-25-23-ties-to-even: the products of a step (1 to "
        "999), the fraction bits kept after alignment (7 to 100) and in the sum (7 to 23)");
  }
  if (!rest.empty()) model.rounding = parse_name<Rounding>("rounding", rest.substr(1));
  if (model.rounding > Rounding::kDownward) throw InputError("a model's rounding is determinate");
  return model;
}

Model named_model(const std::string& name) {
  if (name.starts_with("fused")) return own_model(name);
  std::vector<std::string_view> known{"exact"};
  for (const Format* format : kValueFormats) known.push_back(format->name);
  for (const Model& model : kModels) {
    if (model.name == name) return model;
    known.push_back(model.name);
  }
  throw InputError("unknown accumulator '{}'; the known ones are {} and fused-N-F-O", name,
                   fmt::join(known, ", "));
}

Accumulator named_accumulator(const Operation& operation) {
  const std::string& name = operation.accumulate;
  if (name.empty()) return undeclared(operation);
  if (name == "exact") return {};
  for (const Format* format : kValueFormats) {
    if (format->name == name) return holding(precision(*format), *format, operation);
  }
  const Model model = named_model(name);
  if (!model.takes(operation)) {
    throw InputError(
        "the model {} takes elements of up to {} bits in blocks of 16 or more, and no "
        "tensor scale or float scale",
        name, model.widest_element);
  }
  Accumulator accumulator =
      holding(std::min(model.aligned_bits, model.result_bits) + 1, kF32, operation);
  if (!model.is_own && accumulator.rounding_bits == kMatrixUnitBits)
    accumulator.cuts = Cuts::kTerms;
  accumulator.model = model;
  return accumulator;
}

}  // namespace

bool Model::takes(const Operation& operation) const {
  return std::max(operation.a.element->bits, operation.b.element->bits) <= widest_element &&
         !operation.has_tensor_scale && !operation.a.has_wide_scale() &&
         !operation.b.has_wide_scale() && block_length(operation) >= 16;
}

Accumulator declared_accumulator(const Operation& operation) {
  Accumulator accumulator = named_accumulator(operation);
  accumulator.promote = operation.promote;
  if (operation.promote % block_length(operation) != 0)
    throw InputError("promote takes whole blocks, so a multiple of {}", block_length(operation));
  if (operation.promote != 0 && accumulator.is_exact())
    throw InputError("a sum that is promoted to float32 is not exact; declare accumulate=f64");
  accumulator.result_rounding = operation.result_rounding;
  if (!operation.result_rounding && operation.value != &kF32)
    accumulator.result_rounding = Rounding::kNearest;
  return accumulator;
}

Accumulator least_accumulator(const Operation& operation) {
  const Accumulator declared = declared_accumulator(operation);
  Accumulator least{.exact_bits = std::min(precision(kF16), precision(*operation.value)),
                    .rounding_bits = precision(kBf16),
                    .unscaled_range = &kF16,
                    .scaled_range = operation.value,
                    .operand_range = undeclared_operand_range(operation)};
  if (declared.is_exact()) return least;
  least.exact_bits = std::min(least.exact_bits, declared.exact_bits);
  least.scaled_range = narrower_range(least.scaled_range, declared.scaled_range);
  least.operand_range = narrower_range(least.operand_range, declared.operand_range);
  return least;
}

std::size_t block_length(const Operation& operation) {
  std::size_t length = BlockFormat().length;
  for (const Operand* operand : {&operation.a, &operation.b}) {
    if (operand->is_scaled()) length = std::gcd(length, operand->block->length);
  }
  return length;
}

}  // namespace mxconform
