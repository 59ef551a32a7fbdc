// The Toolkit's conversion functions in device code. Where the architecture or the mode has no
// instruction, the headers switch to software without a word; each route says which it is.
#include <cuda_fp4.h>
#include <cuda_fp6.h>
#include <cuda_fp8.h>

#include <cstdint>
#include <type_traits>

#include "cuda/architecture.hpp"
#include "cuda/codes.hpp"
#include "device/types.hpp"

namespace mxconform::device::cuda {

template <class Source>
struct Toolkit;

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define MXCONFORM_FAMILY(family, one, two)                                 \
  template <class... Options>                                              \
  __device__ static std::uint32_t family(One value, Options... options) {  \
    return __nv_cvt_##one##_to_##family(value, options...);                \
  }                                                                        \
  template <class... Options>                                              \
  __device__ static std::uint32_t family(Two values, Options... options) { \
    return __nv_cvt_##two##_to_##family##x2(values, options...);           \
  }
#define MXCONFORM_TOOLKIT(Source, OneType, TwoType, one, two, more)      \
  template <>                                                            \
  struct Toolkit<Source> {                                               \
    using One = OneType;                                                 \
    using Two = TwoType;                                                 \
    MXCONFORM_FAMILY(fp8, one, two)                                      \
    MXCONFORM_FAMILY(fp6, one, two) MXCONFORM_FAMILY(fp4, one, two) more \
  }
// NOLINTEND(bugprone-macro-parentheses)
MXCONFORM_TOOLKIT(F64, double, double2, double, double2, MXCONFORM_FAMILY(e8m0, double, double2));
MXCONFORM_TOOLKIT(F32, float, float2, float, float2, MXCONFORM_FAMILY(e8m0, float, float2));
MXCONFORM_TOOLKIT(F16, __half_raw, __half2_raw, halfraw, halfraw2, );
MXCONFORM_TOOLKIT(Bf16, __nv_bfloat16_raw, __nv_bfloat162_raw, bfloat16raw, bfloat16raw2,
                  MXCONFORM_FAMILY(e8m0, bfloat16raw, bfloat162raw));

template <class Element>
inline constexpr auto kFp8Kind = std::is_same_v<Element, E4m3> ? __NV_E4M3 : __NV_E5M2;
template <class Element>
inline constexpr auto kFp6Kind = std::is_same_v<Element, E2m3> ? __NV_E2M3 : __NV_E3M2;

template <class Source, unsigned kLanes>
__device__ auto raw(const Lanes<typename Source::Bits, kLanes>& values) {
  std::conditional_t<kLanes == 1, typename Toolkit<Source>::One, typename Toolkit<Source>::Two> raw;
  static_assert(sizeof raw == sizeof values);
  memcpy(&raw, &values, sizeof raw);
  return raw;
}

template <class Source, class Element, bool kSaturates, cudaRoundMode kRounding, unsigned kLanes>
struct IntrinsicEncode {
  __device__ Lanes<std::uint8_t, kLanes> operator()(
      Lanes<typename Source::Bits, kLanes> values) const {
    constexpr __nv_saturation_t kSaturation = kSaturates ? __NV_SATFINITE : __NV_NOSAT;
    const auto x = raw<Source>(values);
    std::uint32_t packed = 0;
    if constexpr (std::is_same_v<Element, E8m0>) {
      packed = Toolkit<Source>::e8m0(x, kSaturation, kRounding);
    } else if constexpr (Element::kBits == 8) {
      packed = Toolkit<Source>::fp8(x, kSaturation, kFp8Kind<Element>);
    } else if constexpr (Element::kBits == 6) {
      packed = Toolkit<Source>::fp6(x, kFp6Kind<Element>, kRounding);
    } else {
      packed = Toolkit<Source>::fp4(x, __NV_E2M1, kRounding);
    }
    if constexpr (kLanes == 1) {
      return {{static_cast<std::uint8_t>(packed)}};
    } else {
      return {{code_at<Element>(packed, 0), code_at<Element>(packed, 1)}};
    }
  }
};

template <class Element>
struct IntrinsicDecode {
  __device__ std::uint16_t operator()(std::uint8_t code) const {
    if constexpr (std::is_same_v<Element, E8m0>) {
      return __nv_cvt_e8m0_to_bf16raw(code).x;
    } else if constexpr (Element::kBits == 8) {
      return __nv_cvt_fp8_to_halfraw(code, kFp8Kind<Element>).x;
    } else if constexpr (Element::kBits == 6) {
      return __nv_cvt_fp6_to_halfraw(code, kFp6Kind<Element>).x;
    } else {
      return __nv_cvt_fp4_to_halfraw(code, __NV_E2M1).x;
    }
  }
};

template <class Element>
struct IntrinsicDecodePair {
  __device__ Lanes<std::uint16_t, 2> operator()(Lanes<std::uint8_t, 2> codes) const {
    const std::uint16_t pair = codes[0] | codes[1] << kWidth<Element>;
    const auto halves = [](auto two) { return Lanes<std::uint16_t, 2>{{two.x, two.y}}; };
    if constexpr (std::is_same_v<Element, E8m0>) {
      return halves(__nv_cvt_e8m0x2_to_bf162raw(pair));
    } else if constexpr (Element::kBits == 8) {
      return halves(__nv_cvt_fp8x2_to_halfraw2(pair, kFp8Kind<Element>));
    } else if constexpr (Element::kBits == 6) {
      return halves(__nv_cvt_fp6x2_to_halfraw2(pair, kFp6Kind<Element>));
    } else {
      return halves(__nv_cvt_fp4x2_to_halfraw2(pair, __NV_E2M1));
    }
  }
};

namespace {

struct IntrinsicRoutes {
  Routes& routes;
  Architecture architecture;

  template <class Source, class Element, bool kSaturates, cudaRoundMode kRounding>
  void encode() const {
    const bool has_form =
        std::is_same_v<Element, E8m0> ||
        (kSaturates && kRounding == cudaRoundNearest && !std::is_same_v<Source, F64>);
    const Engine engine = hardware_if(has_form && has(architecture, kFeatureOf<Element>));
    const char* rounding = kRounding == cudaRoundZero     ? ":round=toward-zero"
                           : kRounding == cudaRoundPosInf ? ":round=upward"
                                                          : "";
    const std::string name =
        operation({"encode", Source::kName, Element::kName, kSaturates ? "sat" : "ovf"}, rounding);
    add_route<IntrinsicEncode<Source, Element, kSaturates, kRounding, 1>>(
        routes, name + ":as=intrinsic", engine);
    add_route<IntrinsicEncode<Source, Element, kSaturates, kRounding, 2>>(
        routes, name + ":as=intrinsic-x2", engine);
  }

  template <class Element, bool kSaturates, cudaRoundMode kRounding>
  void encode_from_all() const {
    encode<F64, Element, kSaturates, kRounding>();
    encode<F32, Element, kSaturates, kRounding>();
    encode<Bf16, Element, kSaturates, kRounding>();
    if constexpr (!std::is_same_v<Element, E8m0>) encode<F16, Element, kSaturates, kRounding>();
  }

  template <class Element>
  void element() const {
    constexpr bool kScale = std::is_same_v<Element, E8m0>;
    if constexpr (kScale) {
      encode_from_all<Element, true, cudaRoundZero>();
      encode_from_all<Element, false, cudaRoundZero>();
      encode_from_all<Element, true, cudaRoundPosInf>();
      encode_from_all<Element, false, cudaRoundPosInf>();
    } else {
      encode_from_all<Element, true, cudaRoundNearest>();
      // FP8's second mode is OVF; that of FP6 and FP4 is rounding toward zero.
      encode_from_all<Element, !kIsFp8<Element>,
                      kIsFp8<Element> ? cudaRoundNearest : cudaRoundZero>();
    }
    const std::string name = operation({"decode", Element::kName, kScale ? "bf16" : "f16"}, "");
    const Engine engine = hardware_if(has(architecture, kFeatureOf<Element>));
    add_route<IntrinsicDecode<Element>>(routes, name + ":as=intrinsic", engine);
    add_route<IntrinsicDecodePair<Element>>(routes, name + ":as=intrinsic-x2", engine);
  }

  template <class... Element>
  void elements() const {
    (element<Element>(), ...);
  }
};

}  // namespace

void add_intrinsic_routes(Routes& routes, Architecture architecture) {
  IntrinsicRoutes{routes, architecture}.elements<E4m3, E5m2, E2m3, E3m2, E2m1, E8m0>();
}

}  // namespace mxconform::device::cuda
