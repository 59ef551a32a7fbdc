// Work on all of the processor.
#pragma once

#include <cstddef>
#include <functional>

namespace mxconform {

// The cores that this process may use.
unsigned available_cores();
// Calls `work` with each number below `count`, on all of them. Rethrows what it throws.
void on_every_core(std::size_t count, const std::function<void(std::size_t)>& work);

}  // namespace mxconform
