// CDNA4's block-scaled matrix instructions, in both shapes, for every pair of elements.
#include <cstdint>

#include "device/matrix_route.hpp"
#include "hip/architecture.hpp"
#include "hip/tiles.hpp"

namespace mxconform::device::hip {

template <unsigned kSize, class ElementA, class ElementB>
struct MfmaScale {
  static constexpr unsigned kLanes = kWave;
  static constexpr unsigned kResults = kSize * kSize / kWave;
  using A = Fragment<kOperandWords>;
  using B = A;
  using Results = Lanes<float, kResults>;

  // These differ between pairs of elements, so that the 25 pairs use every combination.
  static constexpr unsigned kScaleByteA = ElementB::kIndex % 4;
  static constexpr unsigned kScaleByteB = ElementA::kIndex % 4;

  static Tile tile() {
    return mfma_scale_tile(kSize, ElementA::kBits, ElementB::kBits, kScaleByteA, kScaleByteB);
  }

  __device__ static void apply(const A& a, const B& b, Results& results) {
    const auto x = cast_bits<Vector<int, kOperandWords>>(a.words);
    const auto y = cast_bits<Vector<int, kOperandWords>>(b.words);
    const auto c = cast_bits<Vector<float, kResults>>(results);
    if constexpr (!kCompiledForGfx950) {
      __builtin_trap();
    } else if constexpr (kSize == 16) {
      results = cast_bits<Results>(__builtin_amdgcn_mfma_scale_f32_16x16x128_f8f6f4(
          x, y, c, ElementA::kIndex, ElementB::kIndex, kScaleByteA, a.scale, kScaleByteB, b.scale));
    } else {
      results = cast_bits<Results>(__builtin_amdgcn_mfma_scale_f32_32x32x64_f8f6f4(
          x, y, c, ElementA::kIndex, ElementB::kIndex, kScaleByteA, a.scale, kScaleByteB, b.scale));
    }
  }
};

template <class ElementA, class ElementB>
using Mfma16 = MfmaScale<16, ElementA, ElementB>;
template <class ElementA, class ElementB>
using Mfma32 = MfmaScale<32, ElementA, ElementB>;

void add_mfma_routes(Routes& routes, Architecture architecture) {
  const Engine engine = only_on_gfx950(architecture);
  add_every_pair<Mfma16, E4m3, E5m2, E2m3, E3m2, E2m1>(
      routes, ":accumulate=cdna4:as=mfma-16x16x128", engine);
  add_every_pair<Mfma32, E4m3, E5m2, E2m3, E3m2, E2m1>(routes, ":accumulate=cdna4:as=mfma-32x32x64",
                                                       engine);
}

}  // namespace mxconform::device::hip
