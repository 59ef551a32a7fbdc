// The scales that cases try.
#pragma once

#include <vector>

#include "spec/format.hpp"

namespace mxconform {

// Every code of one byte. Of a wide scale 256 values, nearly all with full significands: zero, NaN,
// and others from 2^-40 to 2^40.
std::vector<Bits> scales_to_try(const Format& scale);

}  // namespace mxconform
