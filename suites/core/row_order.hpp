// Puts the rows that are likeliest to show a fault first.
#pragma once

#include <vector>

#include "suites/core/rows.hpp"

namespace mxconform {

// The numbers of all rows of an answered sheet. First come rows that each show a new coarse trait,
// such as a tie among the subnormals; then finer ones; then the rest, from each case in turn.
std::vector<std::size_t> revealing_order(const Operation& operation, const Rows& sheet,
                                         const std::vector<std::size_t>& case_of_row);

}  // namespace mxconform
