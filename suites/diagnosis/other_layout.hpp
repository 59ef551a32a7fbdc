// Other ways to read an operand's buffers, tried when the declared one gives wrong values.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "suites/core/tensor.hpp"

namespace mxconform {

// The first that `fits`, such as "high nibble first". Each differs from the declared layout in the
// packing or in the scales, and reads no more bytes.
std::optional<std::string> find_other_layout(const Operand& declared, Shape shape,
                                             const std::function<bool(const Operand&)>& fits);

}  // namespace mxconform
