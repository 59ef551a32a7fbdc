// The record as result.json; docs/result.schema.json describes it.
#pragma once

#include <string>

#include "results/record.hpp"

namespace mxconform {

inline constexpr int kSchemaVersion = 2;
// Near the start of every file that we write, so that we know which ones we may replace.
inline constexpr std::string_view kMaker = "Written by mxconform";

std::string to_json_text(const Result& result);
// Throws InputError, naming the place, if the text is no result.
Result from_json_text(std::string_view text);

}  // namespace mxconform
