// Turns routes into an adapter's operations.
#pragma once

#include <mxconform/device.hpp>
#include <string>
#include <typeinfo>
#include <utility>

#include "device/route.hpp"

namespace mxconform::device {

template <class F>
void add_function(Device& gpu, const Route& route) {
  gpu.add(route.operation, F{}).in_hardware(route.engine == Engine::kHardware);
}

template <class F>
void add_route(Routes& routes, std::string operation, Engine engine) {
  routes.push_back(
      {std::move(operation), engine, &typeid(F), add_function<F>, description_of<F>().signature()});
}

inline void offer(Device& gpu, const Routes& routes, const std::string& architecture) {
  for (const Route& route : routes) {
    if (route.engine == Engine::kAbsent) {
      gpu.library().not_offered(route.operation, "not on " + architecture + " with " + compiler());
    } else {
      route.add(gpu, route);
    }
  }
}

}  // namespace mxconform::device
