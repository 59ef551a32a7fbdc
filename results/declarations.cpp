#include "results/declarations.hpp"

#include <fmt/core.h>

#include <bit>
#include <set>

#include "suites/elements/judge.hpp"

namespace mxconform {
namespace {

constexpr std::size_t kMostOperations = 10'000;
constexpr std::size_t kLargestMultiple = 4096;

std::string_view type_name(const Format& format) {
  return format.bits <= 8 ? "u8" : format.bits == 16 ? "u16" : format.name;
}

// The signature that the C++ header gives to a callable for one value or one block of the
// operation. Empty if the operation needs the whole call.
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

// Empty if nothing is wrong.
std::string fault_in(const OfferedOperation& offered, const Operation& operation) {
  const std::string fitting = fitting_signature(operation);
  if (!offered.signature.empty() && offered.signature != fitting) {
    return fmt::format(
        "its callable is '{}', but it needs {}", offered.signature,
        fitting.empty() ? "one that takes the whole mxconform::Call" : "'" + fitting + "'");
  }
  const bool own_layout = operation.a.layout.scales == ScaleLayout::kOwn ||
                          operation.b.layout.scales == ScaleLayout::kOwn;
  if (own_layout && !offered.has_scale_offset)
    return "its own scale layout needs a scale_offset function";
  const mxconform_shapes& shapes = offered.shapes;
  if (operation.is_elementwise() && (shapes.length.multiple > 1 || shapes.length.most > 0))
    return "an element operation takes batches of every length; pad the tail in the adapter";
  for (const mxconform_extent extent : {shapes.rows, shapes.length, shapes.columns}) {
    if (extent.multiple > kLargestMultiple)
      return fmt::format("a declared multiple is at most {}", kLargestMultiple);
    if (extent.most != 0 && extent.most < extent.multiple)
      return "its declared shapes admit no tensor";
  }
  if (shapes.alignment > Buffer::kGuardBytes || std::popcount(shapes.alignment) > 1) {
    return fmt::format("an alignment is a power of two up to {}", Buffer::kGuardBytes);
  }
  return "";
}

}  // namespace

Declaration declaration_of(const Description& target, std::size_t operation) {
  const OfferedOperation& offered = target.operations.at(operation);
  Declaration declaration{parse_operation(offered.name), offered.shapes, offered.batch,
                          offered.finds_steps, target.device_count > 0};
  const std::string fault =
      offered.not_offered.empty() ? fault_in(offered, declaration.operation) : "";
  if (!fault.empty()) throw InputError(fmt::format("operation '{}': {}", offered.name, fault));
  if (offered.signature.starts_with("block")) {
    const std::size_t size = declaration.operation.a.block->size;
    declaration.shapes.length = {size, size};
    declaration.shapes.contiguous = 1;
  }
  return declaration;
}

std::vector<Declaration> declarations_of(const Description& target) {
  if (target.operations.size() > kMostOperations)
    throw InputError(fmt::format("an adapter has at most {} operations", kMostOperations));
  std::vector<Declaration> declarations;
  std::set<std::string> names;
  for (std::size_t i = 0; i < target.operations.size(); ++i) {
    const Operation& operation = declarations.emplace_back(declaration_of(target, i)).operation;
    if (!names.insert(operation.sorted_name).second) {
      throw InputError(
          fmt::format("operation '{}' is registered twice; tell two routes apart with :as=NAME",
                      operation.name));
    }
  }
  return declarations;
}

}  // namespace mxconform
