#include "suites/core/case.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "suites/core/digest.hpp"
#include "suites/diagnosis/pattern.hpp"

namespace mxconform {

bool is_set_aside(const Declaration& declaration, Bits input) {
  return std::ranges::any_of(declaration.set_aside, [&](InputRange range) {
    return range.first <= input && input <= range.last;
  });
}

void Trial::digest_outputs() {
  for (Finding& finding : tally.findings) {
    if (finding.digested == finding.count) continue;
    std::uint64_t digest = index();
    for (const Buffer& output : batch.outputs()) digest = digest_of(output.storage(), digest);
    finding.digest_new(digest);
  }
}

bool Trial::next() {
  digest_outputs();
  if (next_ == range_.end) return false;
  target.begin(next_++);
  return true;
}

void Trial::call() {
  const std::uint64_t given = batch.digest_of_inputs();
  target.call(batch);
  check_guards();
  if (batch.digest_of_inputs() == given) return;
  Finding& finding = tally.blame(clause::kStaysInOutput);
  finding.unit = "calls";
  finding.digest_new(digest_of(std::array{given}, index()));
  if (finding.takes_example(index()))
    finding.example = {.description = "An input, or the padding round it, was written.",
                       .site = site(0)};
}

void Trial::check_guards() {
  for (const Buffer& output : batch.outputs()) {
    const auto distance = output.stray_write();
    if (!distance) continue;
    Finding& finding = tally.blame(clause::kStaysInOutput);
    finding.unit = "calls";
    finding.pattern.narrow(pattern_of_stray_write(*distance, output.rows()));
    finding.digest_new(digest_of(std::array{*distance}, index()));
    if (finding.takes_example(index())) {
      finding.example = {
          .description = fmt::format("Byte {} from the start of output {} ({} x {} items, row "
                                     "stride {}) is no part of it, and was written.",
                                     *distance, &output - batch.outputs().data(), output.rows(),
                                     output.columns(), output.tensor().row_stride),
          .site = site(0)};
    }
    return;
  }
}

Site Trial::site(std::size_t position) const {
  const Buffer& first = batch.inputs().empty() ? batch.outputs().front() : batch.inputs().front();
  return {index(), first.rows(), position, first.offset_bytes()};
}

std::vector<IndexRange> Case::slices() const {
  std::vector<IndexRange> ranges;
  for (std::uint64_t first = 0; first < indices; first = ranges.back().end) {
    ranges.push_back({first, first + std::min(indices_per_slice, indices - first)});
  }
  return ranges;
}

}  // namespace mxconform
