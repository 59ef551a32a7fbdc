// The machine that this process runs on.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <string>

namespace mxconform {

// Its system and processor; not its name, since results get published.
std::map<std::string, std::string> describe_machine();

// The cores that this process may use.
unsigned available_cores();
// Calls `work` with each number below `count`, on all of them. Rethrows what it throws.
void on_every_core(std::size_t count, const std::function<void(std::size_t)>& work);

}  // namespace mxconform
