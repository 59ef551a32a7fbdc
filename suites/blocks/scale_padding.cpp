#include "suites/blocks/scale_padding.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "oracle/notation.hpp"
#include "suites/core/digest.hpp"

namespace mxconform {
namespace {

std::string content_text(const Format& scale, std::span<const std::uint8_t> bytes) {
  if (std::ranges::min(bytes) != std::ranges::max(bytes)) return "several codes";
  return bytes.front() == kPoison ? "what was there before the call"
                                  : code_text(scale, bytes.front());
}

std::string content_value(const Format& scale, std::span<const std::uint8_t> bytes) {
  if (std::ranges::min(bytes) != std::ranges::max(bytes)) return "several";
  return bytes.front() == kPoison ? "unwritten" : hex(scale, bytes.front());
}

void judge_padding(const Operation& operation, const BlockTensor& tensor, Trial& trial) {
  const Format& scale = *operation.a.block->scale;
  const ScaleLayout layout = operation.a.layout.scales;
  std::vector<std::uint8_t> bytes = tensor.scale_padding;
  if (bytes.empty()) return;
  if (!wants_zero_padding(layout)) {
    trial.tally.note(choice::kScalePadding, content_value(scale, bytes),
                     {1, "", content_text(scale, bytes)});
    return;
  }

  std::erase(bytes, 0);
  if (bytes.empty()) return;
  Finding& finding = trial.tally.blame(clause::kZeroPadding);
  finding.unit = "calls";
  // Not of the bytes, which may be whatever an allocator left.
  finding.digest_new(digest_of(std::array{trial.index()}));
  if (!finding.takes_example(tensor.shape.size())) return;
  finding.example = {
      .got = fmt::format("{:#04x}", bytes.front()),
      .permitted = {"0x00"},
      .description = fmt::format(
          "For {} x {} elements, {} of the {} bytes of padding are not zero: they hold {}.",
          tensor.shape.rows, tensor.shape.length, bytes.size(), tensor.scale_padding.size(),
          content_text(scale, bytes)),
      .site = trial.site(0)};
  if (std::ranges::count(bytes, kPoison) == std::ssize(bytes) && !operation.zero_padding)
    finding.diagnosis = "If its caller clears the table first, declare :padding=zero.";
}

}  // namespace

Case scale_padding_case(const BlockPlan& plan, Filler fill) {
  const std::vector<Shape> shapes = test_shapes(plan.declaration.shapes, ~std::size_t{0});
  Case result{.name = "scale-padding", .indices = shapes.size(), .unit = "blocks"};
  for (const Shape shape : shapes)
    result.planned += shape.rows * divide_up(shape.length, block_size(plan.declaration.operation));
  result.run = [plan, shapes, fill = std::move(fill)](Trial& trial) {
    const Operation& operation = plan.declaration.operation;
    BlockCaller caller(plan.declaration, plan.make_judge(), trial);
    BlockTensor tensor;
    while (trial.next()) {
      reshape(operation, shapes[trial.index()], tensor);
      Random random(plan.seed, "scale-padding", trial.index());
      fill(tensor, trial.index(), random);
      caller.call_tensor(tensor, nullptr);
      // Scales in another layout lie in this one's padding, and are already reported.
      const bool is_misplaced = trial.tally.breaks(clause::kLayout);
      if (trial.target.answers() && !is_misplaced) judge_padding(operation, tensor, trial);
    }
  };
  return result;
}

}  // namespace mxconform
