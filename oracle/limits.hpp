// The constants of a format.
#pragma once

#include <string_view>
#include <vector>

#include "oracle/permitted.hpp"

namespace mxconform {

struct Limit {
  std::string_view name;
  // As float64 bits. Empty where the format has no such constant, so that nothing is judged.
  std::vector<Bits> permitted;
};

// In the order of the fields of mxconform_limits.
std::vector<Limit> limits_of(const Format& format);

}  // namespace mxconform
