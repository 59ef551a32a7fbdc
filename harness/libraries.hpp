// The code that this process has loaded. An adapter's hash says nothing of the libraries behind it.
#pragma once

#include <map>
#include <string>

namespace mxconform {

// The linker's build ID of each, by its path; empty if it has none. The system's own libraries are
// left out: they differ among the nodes of a cluster.
std::map<std::string, std::string> loaded_libraries();

}  // namespace mxconform
