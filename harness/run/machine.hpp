// The machine on which a run was made.
#pragma once

#include <map>
#include <string>

namespace mxconform {

// Its system and processor; not its name, since results get published.
std::map<std::string, std::string> describe_machine();

}  // namespace mxconform
