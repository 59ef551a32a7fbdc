// What wrong results have in common. A judge narrows its finding's pattern by each of them.
#pragma once

#include <string>

#include "oracle/permitted.hpp"
#include "suites/tally.hpp"

namespace mxconform {

// `inputs` lie within one of the oracle's steps.
Pattern pattern_of(const Format& from, InputRange inputs);
Pattern pattern_of(const Format& from, InputRange inputs, const Permitted& permitted, Bits output);

Pattern under_scale(Pattern pattern, Bits scale_code);
Pattern at_site(Pattern pattern, const Site& site);

Pattern without_site(Pattern pattern);
bool tells_site(const Pattern& pattern);

// "is an exact tie and gives the next larger magnitude"; empty if no judge has narrowed it.
std::string pattern_text(const Pattern& pattern, const Format& from);

}  // namespace mxconform
