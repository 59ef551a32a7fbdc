// What should hold between the results of related blocks, whatever the scale rule.
#pragma once

#include "suites/blocks/plan.hpp"

namespace mxconform {

Case quantize_properties(const BlockPlan& plan, Bits tensor_scale);

}  // namespace mxconform
