// The lines in which `explain` shows the oracle's working.
#pragma once

#include <string>

#include "oracle/convert.hpp"
#include "spec/operation.hpp"

namespace mxconform {

std::string line(std::string_view label, const std::string& text);
std::string exact_text(const Exact& value);  // 5 x 2^-1
// Where the value lies among the numbers of the format.
std::string place_text(const Exact& value, const Format& format);
std::string clause_line(const Operation& operation, const Clause& clause);
std::string choice_line(const Permitted& permitted);
// What is permitted, what is open, and by which clause.
std::string answer_text(const Operation& operation, const Permitted& permitted);
// From an input to the number that is rounded.
std::string conversion_text(const Conversion& conversion, Bits input);

}  // namespace mxconform
