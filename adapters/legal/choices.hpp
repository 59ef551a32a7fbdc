// The variants of the family `legal`. Each makes another choice where the specification is open.
#pragma once

#include "reference/variant.hpp"

namespace reference {

Variants element_choices();
Variants block_choices();
Variants float_scale_choices();
Variants product_choices();

// A product whose name allows every addition to be a float32's.
bool may_add_in_f32(const Operation& operation);

inline Variants choices() {
  return joined({element_choices(), block_choices(), float_scale_choices(), product_choices()});
}

}  // namespace reference
