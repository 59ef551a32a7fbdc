// What a built-in device target offers on one architecture. Listing its routes needs no device, so
// their claims can be held against the disassembly.
#pragma once

#include <functional>
#include <initializer_list>
#include <string>
#include <typeinfo>
#include <vector>

namespace mxconform {
class Device;
}

namespace mxconform::device {

// What a vendor's library executes is its own affair, so nothing is claimed for it.
enum class Engine { kAbsent, kSoftware, kHardware, kLibrary };

constexpr Engine instruction_if(bool present) {
  return present ? Engine::kHardware : Engine::kAbsent;
}

constexpr Engine hardware_if(bool native) { return native ? Engine::kHardware : Engine::kSoftware; }

struct Route {
  std::string operation;
  Engine engine;
  // The type in its kernels' names; null for a library's own kernels.
  const std::type_info* kernel;
  std::function<void(Device&, const Route&)> add;
  std::string signature;  // of a conversion
};

using Routes = std::vector<Route>;

// operation({"encode", "f32", "e4m3", "sat"}, ":as=cvt")
inline std::string operation(std::initializer_list<const char*> path, const std::string& options) {
  std::string name;
  for (const char* part : path) name += (name.empty() ? "" : "/") + std::string(part);
  return name + options;
}

// Each target defines this. `architecture` is spelled as its compiler spells it.
Routes routes_for(const std::string& architecture);

}  // namespace mxconform::device
