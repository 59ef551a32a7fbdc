// What a quantizer leaves in the padding of a tiled scale table.
#include <fmt/core.h>

#include <algorithm>

#include "oracle/notation.hpp"
#include "suites/blocks/suite.hpp"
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

}  // namespace

void judge_padding(const Operation& operation, const BlockTensor& tensor, Trial& trial) {
  const Format& scale = *operation.a.block->scale;
  const ScaleLayout layout = operation.a.layout.scales;
  std::vector<std::uint8_t> bytes = tensor.scale_padding;
  // Scales in another layout lie in this one's padding, and are already reported.
  if (bytes.empty() || trial.tally.breaks(clause::kLayout)) return;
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

}  // namespace mxconform
