#include "suites/elements/inputs.hpp"

#include <algorithm>
#include <iterator>

#include "oracle/permitted_map.hpp"

namespace mxconform {
namespace {

// Rounding toward zero steps at each element value; rounding to nearest, at each midpoint.
std::vector<Bits> values_and_midpoints(Conversion conversion) {
  if (conversion.divisor && kF32.is_nan(*conversion.divisor)) conversion.divisor.reset();
  conversion.rounding = Rounding::kTowardZero;
  const PermittedMap values(conversion);
  conversion.rounding = Rounding::kTiesToEven;
  const PermittedMap midpoints(conversion);
  std::vector<Bits> points;
  std::ranges::set_union(values.starts(), midpoints.starts(), std::back_inserter(points));
  return points;
}

}  // namespace

std::vector<Bits> boundaries(const Conversion& conversion) {
  if (conversion.is_decode()) return PermittedMap(conversion).starts();
  const Bits last = conversion.from->last_code();
  std::vector<Bits> inputs;
  const auto add = [&](Bits input) {
    if (inputs.empty() || input > inputs.back()) inputs.push_back(input);
  };
  for (const Bits point : values_and_midpoints(conversion)) {
    if (point > 0) add(point - 1);
    add(point);
    add(point + 1);
  }
  add(last);
  return inputs;
}

std::vector<Bits> wide_boundaries(const Conversion& conversion) {
  const Format& from = *conversion.from;
  std::vector<Bits> inputs = boundaries(conversion);
  const auto add_both_sides = [&](Bits point, Bits distance) {
    inputs.push_back((point - distance) & from.last_code());
    inputs.push_back((point + distance) & from.last_code());
  };
  for (const Bits point : values_and_midpoints(conversion)) {
    for (int bit = 1; bit < from.mantissa_bits; ++bit) add_both_sides(point, Bits{1} << bit);
  }
  const int low_bits = from.mantissa_bits - 4;
  for (Bits leading = 0; leading <= from.last_code() >> low_bits; ++leading) {
    inputs.push_back(leading << low_bits);
    add_both_sides(leading << low_bits, 1);
  }
  return inputs;
}

Bits random_input(const Format& source, const std::vector<Bits>& boundaries, Random& random) {
  const Bits noise = random.next() & source.last_code();
  if (random.below(8) == 0) return noise;
  const int noisy_bits = random.between(0, source.mantissa_bits + 1);
  return random.pick(boundaries) ^ (noise & ((Bits{1} << noisy_bits) - 1));
}

std::vector<Bits> scales_of(const Operation& operation, std::uint64_t seed) {
  if (operation.kind != Kind::kScaledEncode) return {0};
  Operation by_code = operation;
  by_code.scale_type = ScaleType::kCode;
  std::vector<Bits> scales;
  for (Bits code = 0; code <= kE8m0.last_code(); ++code) {
    scales.push_back(operation.scale_type == ScaleType::kCode ? code
                     : operation.scale_type == ScaleType::kFloat
                         ? *conversion_of(by_code, code).divisor
                         : code << kF32.mantissa_bits);
  }
  Random random(seed, "scales");
  const auto with_mantissa = [&](Bits code) {
    return (code << kF32.mantissa_bits) + 1 + random.below(kF32.mantissa_mask());
  };
  if (operation.scale_type == ScaleType::kFloat) {
    for (const Bits code : {119, 127, 133}) scales.push_back(with_mantissa(code));
  } else if (operation.scale_type == ScaleType::kFloatExponent) {
    for (Bits code = 0; code <= kE8m0.last_code(); ++code) scales.push_back(with_mantissa(code));
  }
  return scales;
}

std::vector<Bits> cycled(const std::vector<Bits>& items, std::size_t count, std::size_t start) {
  std::vector<Bits> result(count);
  std::size_t next = start % items.size();
  for (Bits& item : result) {
    item = items[next];
    next = next + 1 == items.size() ? 0 : next + 1;
  }
  return result;
}

}  // namespace mxconform
