// The adders of matrix units, as `:accumulate=` names them.
#pragma once

#include <functional>
#include <string>

#include "implementation.hpp"

namespace reference {

using Adder = std::function<Number(const Operation&, const Factors&)>;

// Null if `name` is no model.
Adder model_named(const std::string& name);
// `adder`, emptied into a float32 sum as `:promote=` says.
Adder promoted(Adder adder);
// Runs `adder` on so many elements at a time, and adds those sums to the addend in `format`.
Adder in_parts(Adder adder, size_t (*elements)(const Operation&, const Factors&),
               const Format& format);

}  // namespace reference
