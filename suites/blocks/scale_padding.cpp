// What a quantizer leaves in the padding of a tiled scale table.
#include <fmt/core.h>

#include <algorithm>

#include "oracle/notation.hpp"
#include "suites/blocks/suite.hpp"
#include "suites/core/digest.hpp"

namespace mxconform {
namespace {

// As a choice's value, and in words.
std::pair<std::string, std::string> content_of(const Format& scale,
                                               std::span<const std::uint32_t> bytes) {
  if (std::ranges::min(bytes) != std::ranges::max(bytes)) return {"several", "several codes"};
  if (bytes.front() == poison_of(scale)) return {"unwritten", "what was there before the call"};
  return {hex(scale, bytes.front()), code_text(scale, bytes.front())};
}

}  // namespace

void judge_padding(const Operation& operation, const BlockTensor& tensor, Trial& trial) {
  const Format& scale = *operation.a.block->scale;
  const ScaleLayout layout = operation.a.layout.scales;
  std::vector<std::uint32_t> bytes = tensor.scale_padding;
  // Scales in another layout lie in this one's padding, and are already reported.
  if (bytes.empty() || trial.tally.breaks(clause::kLayout)) return;
  if (!wants_zero_padding(layout)) {
    const auto [value, text] = content_of(scale, bytes);
    trial.tally.note(choice::kScalePadding, value, {1, "", text});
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
          content_of(scale, bytes).second),
      .site = trial.site(0)};
  if (std::ranges::count(bytes, poison_of(scale)) == std::ssize(bytes) && !operation.zero_padding)
    finding.diagnosis = "If its caller clears the table first, declare :padding=zero.";
}

}  // namespace mxconform
