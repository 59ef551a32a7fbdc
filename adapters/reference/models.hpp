// The adders of matrix units, as `:accumulate=` names them.
#pragma once

#include <functional>
#include <string>

#include "implementation.hpp"

namespace reference {

using Adder = std::function<Number(const Operation&, const Factors&)>;

// Null if `name` is no model.
Adder model_named(const std::string& name);

}  // namespace reference
