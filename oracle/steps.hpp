// The oracle as a step function of an input's bits.
#pragma once

#include <functional>
#include <vector>

#include "oracle/convert.hpp"

namespace mxconform {

// From `first` on, until the next step.
struct PermittedStep {
  Bits first;
  Permitted permitted;
};

// Appends the steps of `answer` over first..last, on which it must never return to an earlier
// answer.
void find_steps(Bits first, Bits last, const std::function<Permitted(Bits)>& answer,
                std::vector<PermittedStep>& steps);

// Over every input, in order. Each sign's zero, infinity and NaNs start steps of their own.
std::vector<PermittedStep> permitted_steps(const Conversion& conversion);

}  // namespace mxconform
