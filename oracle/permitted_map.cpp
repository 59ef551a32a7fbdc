#include "oracle/permitted_map.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <mutex>
#include <optional>

namespace mxconform {
namespace {

const std::vector<PermittedStep>& cached_steps(const Conversion& conversion) {
  static std::mutex mutex;
  static std::map<Conversion, std::vector<PermittedStep>> cache;
  const std::lock_guard lock(mutex);
  auto& steps = cache[conversion];
  if (steps.empty()) steps = permitted_steps(conversion);
  return steps;
}

struct Factors {
  std::optional<Bits> significand;  // a float32 between 1 and 2; empty for 1
  int power = 0;
};

// Empty unless the float32 is positive and finite.
std::optional<Factors> factors_of(Bits divisor) {
  if (divisor == 0 || divisor >= kF32.infinity_code()) return std::nullopt;
  const int subnormal_shift =
      std::max(kF32.mantissa_bits + 1 - static_cast<int>(std::bit_width(divisor)), 0);
  const Bits normal = divisor << subnormal_shift;
  Factors factors{.power =
                      static_cast<int>(normal >> kF32.mantissa_bits) - kF32.bias - subnormal_shift};
  if ((normal & kF32.mantissa_mask()) != 0)
    factors.significand = kFloatOne | (normal & kF32.mantissa_mask());
  return factors;
}

// The least magnitude of `format` that is at least 2^power times the float64 magnitude `threshold`.
Bits least_at_or_above(Bits threshold, int power, const Format& format) {
  if (threshold >= kF64.infinity_code())
    return format.infinity_code() + (threshold > kF64.infinity_code() ? 1 : 0);
  if (threshold <= kF64.mantissa_mask()) return std::min<Bits>(threshold, 1);
  const int exponent = static_cast<int>(threshold >> kF64.mantissa_bits) - kF64.bias + power;
  if (exponent > format.emax()) return format.infinity_code();
  const int binade = std::max(exponent, format.emin());
  const int dropped = std::min(kF64.mantissa_bits - format.mantissa_bits + binade - exponent, 63);
  const Bits significand = (threshold & kF64.mantissa_mask()) + kF64.mantissa_mask() + 1;
  return (static_cast<Bits>(binade - format.emin()) << format.mantissa_bits) +
         ((significand - 1) >> dropped) + 1;
}

}  // namespace

PermittedMap::PermittedMap(const Conversion& conversion) : last_(conversion.from->last_code()) {
  const Format& from = *conversion.from;
  const std::optional<Factors> factors = factors_of(conversion.divisor.value_or(kFloatOne));
  if (conversion.is_decode() || &from == &kF64 || !factors) {
    *this = PermittedMap(cached_steps(conversion), last_);
    return;
  }
  for (const PermittedStep& step : cached_steps({&kF64, conversion.to, conversion.overflow,
                                                 conversion.rounding, factors->significand})) {
    const Bits sign = kF64.is_negative(step.first) ? from.sign_bit() : 0;
    add(sign | least_at_or_above(step.first & kF64.magnitude_mask(), factors->power, from),
        step.permitted);
  }
}

PermittedMap::PermittedMap(const std::vector<PermittedStep>& steps, Bits last) : last_(last) {
  for (const PermittedStep& step : steps) add(step.first, step.permitted);
}

void PermittedMap::add(Bits first, const Permitted& permitted) {
  // On a coarser grid, a step can be left with no input.
  if (!starts_.empty() && starts_.back() == first) {
    answers_.back() = &permitted;
    return;
  }
  starts_.push_back(first);
  answers_.push_back(&permitted);
}

// One search waits for each of its loads in turn, so several go abreast.
void PermittedMap::at_each(std::span<const Bits> inputs,
                           std::vector<const Permitted*>& answers) const {
  constexpr std::size_t kAbreast = 8;
  answers.resize(inputs.size());
  std::size_t done = 0;
  for (; done + kAbreast <= inputs.size(); done += kAbreast) {
    std::array<std::size_t, kAbreast> steps{};
    for (std::size_t count = starts_.size(); count > 1; count -= count / 2) {
#pragma GCC unroll 8
      for (std::size_t i = 0; i < kAbreast; ++i) {
        const std::size_t middle = steps[i] + count / 2;
        steps[i] = starts_[middle] <= inputs[done + i] ? middle : steps[i];
      }
    }
    for (std::size_t i = 0; i < kAbreast; ++i) answers[done + i] = answers_[steps[i]];
  }
  for (; done < inputs.size(); ++done) answers[done] = at(inputs[done]).permitted;
}

}  // namespace mxconform
