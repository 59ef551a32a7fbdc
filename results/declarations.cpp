#include "results/declarations.hpp"

#include <fmt/core.h>

#include <bit>
#include <set>

#include "suites/plan.hpp"

namespace mxconform {
namespace {

constexpr std::size_t kMostOperations = 10'000;
constexpr std::size_t kLargestMultiple = 4096;

// Empty if nothing is wrong.
std::string fault_in(const OfferedOperation& offered, const Operation& operation) {
  const auto signature = suite_of(operation).signature;
  const std::string fitting = signature != nullptr ? signature(operation) : "";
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
  if (fitting.starts_with("value") && (shapes.length.multiple > 1 || shapes.length.most > 0))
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
  if (!fault.empty()) throw InputError("operation '{}': {}", offered.name, fault);
  if (offered.signature.starts_with("block")) {
    const std::size_t size = declaration.operation.a.block->length;
    declaration.shapes.length = {size, size};
    declaration.shapes.contiguous = 1;
  }
  return declaration;
}

std::vector<Declaration> declarations_of(const Description& target) {
  if (target.operations.size() > kMostOperations)
    throw InputError("an adapter has at most {} operations", kMostOperations);
  std::vector<Declaration> declarations;
  std::set<std::string> names;
  for (std::size_t i = 0; i < target.operations.size(); ++i) {
    const Operation& operation = declarations.emplace_back(declaration_of(target, i)).operation;
    if (!names.insert(operation.sorted_name).second) {
      throw InputError("operation '{}' is registered twice; tell two routes apart with :as=NAME",
                       operation.name);
    }
  }
  return declarations;
}

}  // namespace mxconform
