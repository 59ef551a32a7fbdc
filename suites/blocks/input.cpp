#include "suites/blocks/input.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "oracle/dyadic.hpp"
#include "oracle/notation.hpp"
#include "suites/core/rows.hpp"

namespace mxconform {
namespace {

constexpr std::size_t kLargestInput = 65536;

const Format& format_of_item(const Operation& operation, std::size_t item) {
  if (operation.kind == Kind::kQuantize) return *operation.value;
  return item == 0 ? *operation.a.block->scale : *operation.a.element;
}

}  // namespace

Bits tensor_scale_number(const Operation& operation, std::uint64_t number, Random& random) {
  const Format& values = *operation.value;
  // A tensor scale is amax / (448 x 6) in NVFP4, some 2^11 below an amax that the value type holds.
  const int below = operation.a.block->scale->emax() + operation.a.element->emax() + 1;
  const int lowest = std::max(values.emin() - below, -kLargestTensorScaleExponent);
  const int highest = std::min(values.emax() - below - 1, kLargestTensorScaleExponent);
  const Bits any = random.below(kF32.mantissa_mask() + 1) | 1;
  const std::array<std::pair<int, Bits>, kListedTensorScales> listed{{
      {-17, any},  // weights, with an amax near 0.03
      {-8, any},   // activations, near 16
      {1, any},    // their outliers, in the thousands
      {0, 0},
      {lowest, 1},
      {highest, kF32.mantissa_mask()},
  }};
  const auto [exponent, mantissa] =
      number < listed.size() ? listed[number] : std::pair(random.between(lowest, highest), any);
  return power_of_two_code(kF32, exponent) | mantissa;
}

BlockInput parse_block_input(const Operation& operation, std::span<const std::string> fields,
                             Bits (*parse)(const Format&, std::string_view)) {
  const bool has_scale = operation.kind == Kind::kDequantize;
  const std::size_t others = (has_scale ? 1 : 0) + (operation.has_tensor_scale ? 1 : 0);
  const std::size_t most = std::min(operation.a.block->length, kLargestInput) *
                           std::min(operation.a.block->rows, kLargestInput);
  if (fields.size() <= others || fields.size() > others + std::min(most, kLargestInput)) {
    throw InputError("it takes {}1 to {} {}{}, and got {} in all",
                     has_scale ? "a scale code, then " : "", std::min(most, kLargestInput),
                     has_scale ? "element codes" : "values",
                     operation.has_tensor_scale ? ", then the tensor scale" : "", fields.size());
  }
  BlockInput input;
  if (operation.has_tensor_scale) {
    input.tensor_scale = parse(kF32, fields.back());
    fields = fields.first(fields.size() - 1);
    check_tensor_scale(input.tensor_scale);
  }
  for (const std::string& field : fields)
    input.items.push_back(parse(format_of_item(operation, input.items.size()), field));
  return input;
}

std::string block_input_text(const Operation& operation, const std::vector<Bits>& items,
                             Bits tensor_scale) {
  std::vector<std::string> fields;
  fields.reserve(items.size() + 1);
  for (const Bits item : items)
    fields.push_back(hex(format_of_item(operation, fields.size()), item));
  if (operation.has_tensor_scale) fields.push_back(hex(kF32, tensor_scale));
  return fmt::to_string(fmt::join(fields, ","));
}

}  // namespace mxconform
