// Offers a matrix instruction as `dot` and `gemm`. A block of threads takes one tile, and chains
// the instruction along K through its accumulator.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "device/offer.hpp"
#include "device/tile.hpp"

namespace mxconform::device {

// One lane's part of Registers::a or Registers::b.
template <unsigned kWords>
struct Fragment {
  std::uint32_t words[kWords];
  std::uint32_t scale;
};

struct DeviceRegisters {
  std::size_t steps;
  const void* a;
  const void* b;
  const Bands* tiles;
  void* results;
};

// An Instruction has kLanes, the types A, B and Results, tile(), and apply(a, b, results).
template <class Instruction>
struct Multiply {
  DeviceRegisters registers;

  __device__ void operator()(std::size_t thread) const {
    constexpr std::size_t kLanes = Instruction::kLanes;
    const Bands bands = registers.tiles[blockIdx.x];
    const std::size_t band_size = registers.steps * kLanes;
    const auto* a = static_cast<const typename Instruction::A*>(registers.a) + bands.a * band_size;
    const auto* b = static_cast<const typename Instruction::B*>(registers.b) + bands.b * band_size;
    auto& stored = static_cast<typename Instruction::Results*>(registers.results)[thread];
    auto results = stored;
#pragma unroll 1
    for (std::size_t step = 0; step < band_size; step += kLanes) {
      Instruction::apply(a[step + threadIdx.x], b[step + threadIdx.x], results);
    }
    stored = results;
  }

  static void start(std::size_t tiles, const DeviceRegisters& registers) {
    launch<Instruction::kLanes>(tiles * Instruction::kLanes, Multiply{registers});
  }
};

using StartKernel = void (*)(std::size_t tiles, const DeviceRegisters&);

template <class T>
T* uploaded(Scratch& scratch, const std::vector<T>& items) {
  T* on_device = scratch.reserve<T>(items.size());
  upload(on_device, items.data(), items.size() * sizeof(T));
  return on_device;
}

inline void multiply(const Tile& tile, Product product, StartKernel start, const Call& call) {
  static Scratch a;
  static Scratch b;
  static Scratch tiles;
  static Scratch results;
  Registers registers = pack(tile, product, call);
  const DeviceRegisters on_device{registers.steps, uploaded(a, registers.a),
                                  uploaded(b, registers.b), uploaded(tiles, registers.tiles),
                                  uploaded(results, registers.results)};
  start(registers.tiles.size(), on_device);
  download(registers.results.data(), on_device.results, registers.results.size() * sizeof(float));
  unpack(tile, product, registers, call);
}

inline void add_products(Routes& routes, const char* a, const char* b, const std::string& options,
                         Engine engine, const std::type_info& kernel, const Tile& tile,
                         StartKernel start) {
  const std::string all_options =
      (tile.a.scale ? ":addend=f32" : ":a-scales=none:b-scales=none:addend=f32") + options;
  for (const Product product : {Product::kDot, Product::kGemm}) {
    const auto add = [tile, product, start](Device& gpu, const Route& route) {
      const auto run = [=](const Call& call) { multiply(tile, product, start, call); };
      gpu.library().add(route.operation, run).in_hardware(route.engine == Engine::kHardware);
    };
    const char* kind = product == Product::kDot ? "dot" : "gemm";
    routes.push_back({operation({kind, a, b, "f32"}, all_options), engine, &kernel, add});
  }
}

template <template <class, class> class Instruction, class A, class... B>
void add_pairs_with(Routes& routes, const std::string& options, Engine engine) {
  (add_products(routes, A::kName, B::kName, options, engine, typeid(Instruction<A, B>),
                Instruction<A, B>::tile(), Multiply<Instruction<A, B>>::start),
   ...);
}

template <template <class, class> class Instruction, class... Element>
void add_every_pair(Routes& routes, const std::string& options, Engine engine) {
  (add_pairs_with<Instruction, Element, Element...>(routes, options, engine), ...);
}

}  // namespace mxconform::device
