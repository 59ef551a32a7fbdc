#include "oracle/steps.hpp"

#include <bit>

namespace mxconform {
namespace {

// Bisection: equal answers at both ends mean no step between them. `steps` ends with the answer
// at `low`.
void bisect(Bits low, Bits high, const Permitted& at_high,
            const std::function<Permitted(Bits)>& answer, std::vector<PermittedStep>& steps) {
  if (steps.back().permitted == at_high) return;
  if (high == low + 1) {
    steps.push_back({high, at_high});
    return;
  }
  // Any split is correct. Steps lie next to round numbers, so splitting there is quickest.
  const Bits round = (high - 1) & ~(std::bit_floor(low ^ (high - 1)) - 1);
  for (const Bits split : {round - 1, round, round + 1}) {
    if (split <= low || split >= high) continue;
    bisect(low, split, answer(split), answer, steps);
    if (steps.back().permitted == at_high) return;
    low = split;
  }
  bisect(low, high, at_high, answer, steps);
}

}  // namespace

void find_steps(Bits first, Bits last, const std::function<Permitted(Bits)>& answer,
                std::vector<PermittedStep>& steps) {
  steps.push_back({first, answer(first)});
  if (last > first) bisect(first, last, answer(last), answer, steps);
}

std::vector<PermittedStep> permitted_steps(const Conversion& conversion) {
  const Format& from = *conversion.from;
  const auto answer = [&](Bits input) { return permitted(conversion, input); };
  std::vector<PermittedStep> steps;
  if (conversion.is_decode()) {
    for (Bits code = 0; code <= from.last_code(); ++code) find_steps(code, code, answer, steps);
    return steps;
  }
  for (const Bits sign : {Bits{0}, from.sign_bit()}) {
    const Bits infinity = sign | from.infinity_code();
    find_steps(sign, sign, answer, steps);
    // With no sign, a tiny negative value and a huge one may have the same answer: 0 or NaN.
    const Bits one = sign | static_cast<Bits>(from.bias) << from.mantissa_bits;
    const bool splits = sign != 0 && conversion.to->encoding == Encoding::kUnsigned;
    if (splits) find_steps(sign + 1, one - 1, answer, steps);
    find_steps(splits ? one : sign + 1, infinity - 1, answer, steps);
    find_steps(infinity, infinity, answer, steps);
    find_steps(infinity + 1, sign | from.magnitude_mask(), answer, steps);
  }
  return steps;
}

}  // namespace mxconform
