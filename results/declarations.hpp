// Checks what an adapter says of its operations.
#pragma once

#include <vector>

#include "results/record.hpp"

namespace mxconform {

// Both throw InputError, naming the operation, if one is misspelt, impossible or of the wrong
// types.
Declaration declaration_of(const Description& target, std::size_t operation);
// Also if one is registered twice.
std::vector<Declaration> declarations_of(const Description& target);

}  // namespace mxconform
