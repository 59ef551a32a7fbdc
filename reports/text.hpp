// Wording that every kind of report shares.
#pragma once

#include <string>
#include <string_view>

#include "harness/record.hpp"

namespace mxconform {

// A target's own text, with control characters and invalid UTF-8 written as \xNN. Line feeds stay.
std::string printable(std::string_view text);

std::string count_text(const CaseResult& result, const Finding& finding);  // 8 of 256 inputs wrong
std::string clause_text(const Finding& finding);                           // MX 5.3.3 (must)
std::string site_text(const Site& site);  // position 17 of 64, 4 bytes past alignment
std::string error_text(const SliceError& error);
std::string choice_text(const ChoiceMade& choice);  // 0x7f (NaN) or 0xff (NaN)

}  // namespace mxconform
