// Builds one slice's part of a behaviour map, in bounded memory whatever the target returns.
#pragma once

#include <vector>

#include "oracle/permitted.hpp"
#include "suites/core/tally.hpp"

namespace mxconform {

class MapRecorder {
 public:
  // A correct conversion has at most about 520 steps in all.
  static constexpr std::size_t kMostSteps = 1024;
  // More steps than this in one open range are kept as the set of outputs seen.
  static constexpr std::size_t kMostOpenSteps = 300;

  // From `input` on, in ascending order, the target gave `output`.
  void record(Bits input, Bits output, const Permitted& permitted) {
    if (!too_many_) record_step(input, output, permitted);
  }

  bool is_full() const { return too_many_; }

  // `end` is the first input after the slice.
  std::vector<MapStep> finish(Bits end);

 private:
  void record_step(Bits input, Bits output, const Permitted& permitted);

  std::vector<MapStep> steps_;
  bool too_many_ = false;
  const Permitted* open_range_ = nullptr;
  std::size_t open_start_ = 0;
  bool open_is_noisy_ = false;
};

}  // namespace mxconform
