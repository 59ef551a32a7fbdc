// The record as result.json; docs/result.schema.json describes it.
#pragma once

#include <string>

#include "harness/record.hpp"

namespace mxconform {

inline constexpr int kSchemaVersion = 1;

std::string to_json_text(const Result& result);

}  // namespace mxconform
