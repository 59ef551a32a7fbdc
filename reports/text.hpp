// Wording that every kind of report shares.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "results/record.hpp"

namespace mxconform {

// A target's own text, with control characters and invalid UTF-8 written as \xNN. Line feeds stay.
std::string printable(std::string_view text);

std::string_view mx_mark(const std::string& operation);  // "(not MX)", or nothing
std::string title_text(const Result& result);            // my-lib 1.4, tier full, seed 1
// Empty unless `result` is a combined result: "silicon, part 2", then ", not in full" if it meets
// no "must".
std::string origin_text(const Result& result, const CaseResult& finished);
std::string filter_text(const Selection& selection);  // --case lanes --shard 3/8
std::string count_text(const CaseResult& result, const Finding& finding);  // 8 of 256 inputs wrong
std::string clause_text(const Finding& finding);                           // MX 5.3.3 (must)
std::string site_text(const Site& site);          // position 17 of 64, 4 bytes past alignment
std::string ranges_text(const Finding& finding);  // empty if it has none
// Empty unless the example's input is wrong only in company.
std::string lone_input_text(const Finding& finding);
std::string coverage_text(const CaseResult& result);  // 128 of 256 inputs
std::string unjudged_text(std::uint64_t count);       // ", 16 not judged"; empty for 0
std::uint64_t unjudged_in(std::span<const CaseResult> cases);
// "250 of 256 inputs checked, 6 set aside"
std::string shortfall_text(const CaseResult& result);
// What to read beside a format's verdict: its warnings, and what its operations were held to.
std::vector<std::string> format_notes(const Result& result, std::string_view title);
std::string case_counts_text(const Result& result);  // 7 pass, 0 warn, 1 fail, 0 error
std::string error_text(const SliceError& error);
std::string choice_text(const ChoiceMade& choice);  // 0x7f (NaN) or 0xff (NaN)

}  // namespace mxconform
