// Prints what a device target claims for an architecture: operation, engine, kernel, signature.
#include <cxxabi.h>

#include <iostream>
#include <memory>

#include "device/route.hpp"

int main(int count, char** arguments) {
  if (count != 2) {
    std::cerr << "usage: " << arguments[0] << " ARCHITECTURE\n";
    return 2;
  }
  constexpr const char* kEngines[] = {"absent", "software", "hardware", "library"};
  for (const auto& route : mxconform::device::routes_for(arguments[1])) {
    std::cout << route.operation << '\t' << kEngines[static_cast<int>(route.engine)] << '\t';
    if (route.kernel != nullptr) {
      const std::unique_ptr<char, decltype(&std::free)> name(
          abi::__cxa_demangle(route.kernel->name(), nullptr, nullptr, nullptr), std::free);
      std::cout << (name ? name.get() : route.kernel->name());
    }
    std::cout << '\t' << route.signature << '\n';
  }
}
