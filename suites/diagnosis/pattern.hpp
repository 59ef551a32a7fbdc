// What wrong results have in common. A judge narrows its finding's pattern by each of them.
#pragma once

#include <string>
#include <vector>

#include "oracle/permitted.hpp"
#include "suites/core/tally.hpp"

namespace mxconform {

// `inputs` lie within one of the oracle's steps.
Pattern pattern_of(const Format& from, InputRange inputs);
Pattern pattern_of(const Format& from, InputRange inputs, const Permitted& permitted, Bits output);

// `distance` is in bytes from the output's first item.
Pattern pattern_of_stray_write(std::ptrdiff_t distance, std::size_t rows);

Pattern under_scale(Pattern pattern, Bits scale_code);
Pattern at_site(Pattern pattern, const Site& site);
// As narrowing by the same pattern at this other position of an aligned batch.
void narrow_to_position(Pattern& pattern, std::uint64_t position, std::uint64_t length);

// No result can fit both: their magnitudes, their signs or what they give exclude each other.
bool lie_apart(const Pattern& first, const Pattern& second);

Pattern without_site(Pattern pattern);
bool has_site_traits(const Pattern& pattern);
bool tells_site(const Pattern& pattern);

// "Every wrong input is an exact tie, and gives the next larger magnitude."
std::string pattern_sentence(std::string_view subject, const Pattern& pattern, const Format& from);

std::string listed(std::vector<std::string> phrases);  // a, b, and c
bool is_subnormal(const Format& format, Bits code);

}  // namespace mxconform
