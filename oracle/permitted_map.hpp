// The oracle's steps for one conversion, ready for look-up.
#pragma once

#include <span>
#include <vector>

#include "oracle/convert.hpp"
#include "oracle/steps.hpp"

namespace mxconform {

class PermittedMap {
 public:
  // A stretch of inputs with one answer.
  struct Span {
    Bits first = 1;
    Bits last = 0;
    const Permitted* permitted = nullptr;

    bool contains(Bits input) const { return first <= input && input <= last; }
  };

  // The oracle finds the steps of an encoding once, over float64. Those for other sources and for
  // power-of-two scales are the same thresholds on another grid, found here with integers.
  explicit PermittedMap(const Conversion& conversion);
  // Over inputs up to `last`. The steps must outlive the map.
  PermittedMap(const std::vector<PermittedStep>& steps, Bits last);

  Span at(Bits input) const {
    // A binary search without branches: shuffled inputs would mispredict half of them.
    std::size_t step = 0;
    for (std::size_t count = starts_.size(); count > 1; count -= count / 2) {
      step += starts_[step + count / 2] <= input ? count / 2 : 0;
    }
    return {starts_[step], step + 1 < starts_.size() ? starts_[step + 1] - 1 : last_,
            answers_[step]};
  }

  // The answers for many inputs in no order, several times as fast as `at`.
  void at_each(std::span<const Bits> inputs, std::vector<const Permitted*>& answers) const;
  // The first input of each span.
  const std::vector<Bits>& starts() const { return starts_; }

 private:
  void add(Bits first, const Permitted& permitted);

  std::vector<Bits> starts_;
  std::vector<const Permitted*> answers_;
  Bits last_;
};

}  // namespace mxconform
