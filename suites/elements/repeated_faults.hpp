// A short cut for an ordered sweep of a noisy target. Once the judge has blamed an output, the same
// output further on, in that span and binade, has the same clause and traits and is a worse
// example. So it is only counted and digested.
#pragma once

#include <algorithm>
#include <array>
#include <span>

#include "suites/core/digest.hpp"
#include "suites/core/tally.hpp"
#include "suites/diagnosis/pattern.hpp"

namespace mxconform {

class RepeatedFaults {
 public:
  // `batch` is a power of two.
  RepeatedFaults(const Format& from, Bits scale, std::uint64_t batch, Tally& tally)
      : from_(from), scale_(scale), batch_(batch), tally_(tally) {}

  // The judge has put `run` in `finding`, and its span ends with `span_last`.
  void remember(InputRange run, Bits output, Bits span_last, const Finding& finding) {
    if (from_.bits <= 8 || output >= blamed_.size()) return;  // no encode, or no code
    // Zero and Inf, the first of their binades, have traits of their own.
    if ((run.first & from_.mantissa_mask()) == 0) return;
    blamed_[output] = {std::min(span_last, run.first | from_.mantissa_mask()) + 1,
                       static_cast<std::size_t>(&finding - tally_.findings.data())};
  }

  struct Counted {
    std::size_t inputs = 0;
    Finding* finding = nullptr;
  };

  // A run starts with `outputs`, at the input `first`. Counts the leading runs that repeat faults
  // of one finding. The last run may go on, so it is left to the judge.
  template <class T>
  Counted count(std::span<const T> outputs, Bits first) {
    if (!is_blamed(outputs[0], first)) return {};
    const std::size_t number = blamed_[outputs[0]].finding;
    Finding& finding = tally_.findings[number];
    const bool follows_site = has_site_traits(finding.pattern);
    std::uint64_t digest = 0;
    std::size_t done = 0;
    for (std::size_t end = 1; end < outputs.size(); ++end) {
      const Bits output = outputs[done];
      if (outputs[end] == output) continue;
      if (!is_blamed(output, first + end - 1) || blamed_[output].finding != number) break;
      digest += digest_of_run({first + done, first + end - 1}, scale_, output);
      if (follows_site) narrow_to_position(finding.pattern, (first + done) & (batch_ - 1), batch_);
      done = end;
    }
    if (done == 0) return {};
    tally_.checked += done;
    tally_.wrong += done;
    finding.count += done;
    finding.digest_new(digest);
    Bits& largest = finding.pattern.magnitudes.last;
    largest = std::max(largest, (first + done - 1) & from_.magnitude_mask());
    return {done, &finding};
  }

 private:
  struct Blamed {
    Bits end = 0;  // of the inputs for which it holds
    std::size_t finding = 0;
  };

  bool is_blamed(Bits output, Bits input) const {
    return output < blamed_.size() && input < blamed_[output].end;
  }

  const Format& from_;
  Bits scale_;
  std::uint64_t batch_;
  Tally& tally_;
  std::array<Blamed, 256> blamed_{};
};

}  // namespace mxconform
