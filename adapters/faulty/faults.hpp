// The faults of the family `faulty`. Each is the reference with one thing wrong.
#pragma once

#include <string>

#include "reference/variant.hpp"

namespace reference {

Variants element_faults();
Variants batch_faults();
Variants block_faults();
Variants layout_faults();
Variants tile_faults();
Variants product_faults();
Variants accumulator_faults();
// Each misbehaves on the one float32 input that `variant` names, as in "wrong-at=0x3F800000".
Variants planted_faults(const std::string& variant);

inline Variants faults(const std::string& variant) {
  return joined({element_faults(), batch_faults(), block_faults(), layout_faults(), tile_faults(),
                 product_faults(), accumulator_faults(), planted_faults(variant)});
}

}  // namespace reference
