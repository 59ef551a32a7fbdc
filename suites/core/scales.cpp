#include "suites/core/scales.hpp"

#include <numeric>

#include "oracle/dyadic.hpp"
#include "suites/core/random.hpp"

namespace mxconform {

std::vector<Bits> scales_to_try(const Format& scale) {
  std::vector<Bits> scales(std::min<Bits>(scale.last_code() + 1, 256));
  std::iota(scales.begin(), scales.end(), 0);
  if (!scale.is_wide()) return scales;
  Random random(0, "scales");
  for (Bits& code : scales) {
    const int reach = code % 2 == 0 ? 6 : 40;
    code = power_of_two_code(scale, random.between(-reach, reach));
    code |= (random.next() | 1) & scale.mantissa_mask();
  }
  const Bits one = power_of_two_code(scale, 0);
  std::ranges::copy(std::array{Bits{0}, scale.nan_code(), one, one - 1, one + 1}, scales.begin());
  return scales;
}

}  // namespace mxconform
