// What a quantizer leaves in the padding of a tiled scale table, which a GEMM then reads.
#pragma once

#include "suites/blocks/plan.hpp"

namespace mxconform {

Case scale_padding_case(const BlockPlan& plan, Filler fill);

}  // namespace mxconform
