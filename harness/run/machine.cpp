#include "harness/run/machine.hpp"

#include <fmt/core.h>
#include <sys/utsname.h>

#include <fstream>

namespace mxconform {

std::map<std::string, std::string> describe_machine() {
  utsname system{};
  uname(&system);
  std::map<std::string, std::string> machine{
      {"system", fmt::format("{} {}", system.sysname, system.machine)}};
  std::ifstream processors("/proc/cpuinfo");
  for (std::string line; std::getline(processors, line);) {
    const std::size_t colon = line.find(": ");
    if (!line.starts_with("model name") || colon == std::string::npos) continue;
    machine["processor"] = line.substr(colon + 2);
    break;
  }
  return machine;
}

}  // namespace mxconform
