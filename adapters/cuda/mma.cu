// PTX's matrix instructions for FP8, FP6 and FP4.
#include <cstdint>
#include <string>

#include "cuda/architecture.hpp"
#include "cuda/tiles.hpp"
#include "device/matrix_route.hpp"
#include "device/types.hpp"

namespace mxconform::device::cuda {

struct WarpInstruction {
  static constexpr unsigned kLanes = kWarp;
  using A = Fragment<4>;
  using B = Fragment<2>;
  using Results = Lanes<float, 4>;
};

#define MXCONFORM_RESULTS(d) "+f"((d)[0]), "+f"((d)[1]), "+f"((d)[2]), "+f"((d)[3])
#define MXCONFORM_A(a) "r"((a).words[0]), "r"((a).words[1]), "r"((a).words[2]), "r"((a).words[3])
#define MXCONFORM_B(b) "r"((b).words[0]), "r"((b).words[1])

template <class ElementA, class ElementB>
struct Mma : WarpInstruction {
  static Tile tile() { return mma_tile(kByte, kByte); }

  __device__ static void apply(const A& a, const B& b, Results& d) {
    if constexpr (kCompiled<Feature::kFp8>) {
      asm volatile(
          "mma.sync.aligned.m16n8k32.row.col.f32.%10.%11.f32"
          " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
          : MXCONFORM_RESULTS(d)
          : MXCONFORM_A(a), MXCONFORM_B(b), "C"(ElementA::kName), "C"(ElementB::kName));
    } else {
      __trap();
    }
  }
};

// The selectors differ between pairs of elements, so that the 25 pairs use every value of each.
template <class ElementA, class ElementB>
struct Mxf8f6f4 {
  static constexpr char kQualifiers[] = "m16n8k32.row.col.kind::mxf8f6f4.block_scale.scale_vec::1X";
  static constexpr unsigned kByteA = ElementA::kIndex % 4;
  static constexpr unsigned kThreadA = ElementB::kIndex % 2;
  static constexpr unsigned kByteB = ElementB::kIndex % 4;
  static constexpr unsigned kThreadB = (ElementA::kIndex + ElementB::kIndex) % 4;
  static Tile tile() {
    return mxf8f6f4_tile(ElementA::kBits, ElementB::kBits, {kByteA, kThreadA, kByteB, kThreadB});
  }
};

template <class ElementA, class ElementB>
struct Mxf4 {
  static constexpr char kQualifiers[] = "m16n8k64.row.col.kind::mxf4.block_scale.scale_vec::2X";
  static constexpr unsigned kByteA = 0;
  static constexpr unsigned kThreadA = 1;
  static constexpr unsigned kByteB = 2;
  static constexpr unsigned kThreadB = 3;
  static Tile tile() { return mxf4_tile({kByteA, kThreadA, kByteB, kThreadB}); }
};

template <template <class, class> class KindOf, class ElementA, class ElementB>
struct BlockScaledMma : WarpInstruction {
  using Kind = KindOf<ElementA, ElementB>;
  static Tile tile() { return Kind::tile(); }

  __device__ static void apply(const A& a, const B& b, Results& d) {
    if constexpr (kCompiled<Feature::kBlockScaledMma>) {
      asm volatile(
          "mma.sync.aligned.%10.f32.%11.%12.f32.ue8m0"
          " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3},"
          " %13, {%14, %15}, %16, {%17, %18};"
          : MXCONFORM_RESULTS(d)
          : MXCONFORM_A(a), MXCONFORM_B(b), "C"(Kind::kQualifiers), "C"(ElementA::kName),
            "C"(ElementB::kName), "r"(a.scale), "n"(Kind::kByteA), "n"(Kind::kThreadA),
            "r"(b.scale), "n"(Kind::kByteB), "n"(Kind::kThreadB));
    } else {
      __trap();
    }
  }
};

template <class ElementA, class ElementB>
using Mxf8f6f4Mma = BlockScaledMma<Mxf8f6f4, ElementA, ElementB>;
template <class ElementA, class ElementB>
using Mxf4Mma = BlockScaledMma<Mxf4, ElementA, ElementB>;

template <class ElementA, class ElementB>
struct Wgmma {
  static constexpr unsigned kLanes = kWarpgroup;
  using A = Fragment<4>;
  using B = Fragment<1>;
  using Results = Lanes<float, 4>;
  static Tile tile() { return wgmma_tile(); }

  __device__ static void apply(const A& a, const B& b, Results& d) {
    if constexpr (kCompiled<Feature::kWgmma>) {
      __shared__ alignas(128) std::uint32_t image[kLanes];
      image[threadIdx.x] = b.words[0];
      // The tensor cores read shared memory through another proxy than these stores use.
      asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
      __syncthreads();
      const std::uint64_t descriptor = (__cvta_generic_to_shared(image) & 0x3FFFF) >> 4 |
                                       std::uint64_t{kLeadingByteOffset >> 4} << 16;
      asm volatile(
          "wgmma.fence.sync.aligned;"
          " wgmma.mma_async.sync.aligned.m64n8k32.f32.%9.%10"
          " {%0, %1, %2, %3}, {%4, %5, %6, %7}, %8, 1, 1, 1;"
          " wgmma.commit_group.sync.aligned;"
          " wgmma.wait_group.sync.aligned 0;"
          : MXCONFORM_RESULTS(d)
          : MXCONFORM_A(a), "l"(descriptor), "C"(ElementA::kName), "C"(ElementB::kName)
          : "memory");
      __syncthreads();
    } else {
      __trap();
    }
  }
};

void add_mma_routes(Routes& routes, Architecture architecture) {
  const bool native = has(architecture, Feature::kNativeFp8Mma);
  const std::string model = !native ? "emulated" : architecture.number == 89 ? "ada" : "blackwell";
  add_every_pair<Mma, E4m3, E5m2>(
      routes, ":accumulate=" + model + ":as=mma",
      has(architecture, Feature::kFp8) ? hardware_if(native) : Engine::kAbsent);
  add_every_pair<Wgmma, E4m3, E5m2>(routes, ":accumulate=hopper:as=wgmma",
                                    instruction_if(has(architecture, Feature::kWgmma)));
  const Engine block_scaled = instruction_if(has(architecture, Feature::kBlockScaledMma));
  add_every_pair<Mxf8f6f4Mma, E4m3, E5m2, E2m3, E3m2, E2m1>(
      routes, ":accumulate=blackwell:as=mma-mxf8f6f4", block_scaled);
  add_every_pair<Mxf4Mma, E2m1>(routes, ":accumulate=blackwell-mxf4:as=mma-mxf4", block_scaled);
}

}  // namespace mxconform::device::cuda
