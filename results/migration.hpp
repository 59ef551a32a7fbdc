// Turns schema 1, which 0.1.0, 0.2.0 and 0.3.0 saved, into schema 2. Nothing else knows of them.
#pragma once

#include <toml++/toml.h>

#include <nlohmann/json_fwd.hpp>

namespace mxconform {

// Both leave what is malformed as it is, for the reader to name.
void migrate_result(nlohmann::json& result);
void migrate_baseline(toml::table& baseline);

}  // namespace mxconform
