// The variants of the family `legal`. Each makes another choice where the specification is open.
#pragma once

#include "reference/variant.hpp"

namespace reference {

Variants element_choices();
Variants block_choices();
Variants product_choices();

inline Variants choices() {
  return joined({element_choices(), block_choices(), product_choices()});
}

}  // namespace reference
