// PTX's cvt instructions (PTX ISA 9.1, 9.7.9.21). Each converts a pair, and each half of the pair
// is a route of its own, so that every input passes through both.
#include <cstdint>
#include <string>
#include <type_traits>

#include "cuda/architecture.hpp"
#include "cuda/codes.hpp"
#include "device/types.hpp"

namespace mxconform::device::cuda {

enum Half : unsigned { kLow, kHigh };

// NOLINTBEGIN(bugprone-macro-parentheses): `Type` is a name.
#define MXCONFORM_MODE(Type, ptx, name)   \
  struct Type {                           \
    static constexpr char kPtx[] = ptx;   \
    static constexpr char kName[] = name; \
  }
// NOLINTEND(bugprone-macro-parentheses)
MXCONFORM_MODE(Nearest, "rn.satfinite", "sat");
MXCONFORM_MODE(Down, "rz.satfinite", "sat:round=toward-zero");
MXCONFORM_MODE(DownOverflowing, "rz", "ovf:round=toward-zero");
MXCONFORM_MODE(Up, "rp.satfinite", "sat:round=upward");
MXCONFORM_MODE(UpOverflowing, "rp", "ovf:round=upward");

template <class Element>
struct PtxName : Element {};
template <>
struct PtxName<E8m0> {
  static constexpr char kName[] = "ue8m0";
};
template <>
struct PtxName<Int8> {
  static constexpr char kName[] = "s2f6";
};

template <class Source, class Element>
inline constexpr Feature kFeatureToEncode =
    std::is_same_v<Source, F32> || std::is_same_v<Element, E8m0> || std::is_same_v<Element, Int8> ||
            (std::is_same_v<Source, F16> && kIsFp8<Element>)
        ? kFeatureOf<Element>
        : Feature::kFromAny16Bits;

// The other half holds the complement, so that a swap or a leak between the halves shows.
template <Half kHalf, unsigned kBits>
__device__ std::uint32_t with_complement(std::uint32_t bits) {
  const std::uint32_t other = ~bits & ((1U << kBits) - 1);
  constexpr unsigned kShift = kBits == 6 ? 8 : kBits;
  return kHalf == kHigh ? bits << kShift | other : other << kShift | bits;
}

template <class Source, class Element, class Mode, Half kHalf>
struct CvtEncode {
  __device__ std::uint8_t operator()(typename Source::Bits value) const {
    std::uint32_t pair = 0;
    if constexpr (!kCompiled<kFeatureToEncode<Source, Element>>) {
      __trap();
    } else if constexpr (std::is_same_v<Source, F32>) {
      const float other = __uint_as_float(~__float_as_uint(value));
      asm("{ .reg .b%1 d; cvt.%2.%3x2.f32 d, %4, %5; cvt.u32.u%1 %0, d; }"
          : "=r"(pair)
          : "n"(2 * kWidth<Element>), "C"(Mode::kPtx), "C"(PtxName<Element>::kName),
            "f"(kHalf == kHigh ? value : other), "f"(kHalf == kHigh ? other : value));
    } else {
      asm("{ .reg .b%1 d; cvt.%2.%3x2.%4x2 d, %5; cvt.u32.u%1 %0, d; }"
          : "=r"(pair)
          : "n"(2 * kWidth<Element>), "C"(Mode::kPtx), "C"(PtxName<Element>::kName),
            "C"(Source::kName), "r"(with_complement<kHalf, 16>(value)));
    }
    return code_at<Element>(pair, kHalf);
  }
};

template <class Element, class Result, Half kHalf>
struct CvtDecode {
  __device__ std::uint16_t operator()(std::uint8_t code) const {
    std::uint32_t pair = 0;
    if constexpr (kCompiled<kFeatureOf<Element>>) {
      asm("{ .reg .b%1 a; cvt.u%1.u32 a, %4; cvt.rn.%2x2.%3x2 %0, a; }"
          : "=r"(pair)
          : "n"(2 * kWidth<Element>), "C"(Result::kName), "C"(PtxName<Element>::kName),
            "r"(with_complement<kHalf, Element::kBits>(code)));
    } else {
      __trap();
    }
    return pair >> (16 * kHalf);
  }
};

template <class Element>
struct CvtStochastic {
  __device__ Lanes<std::uint8_t, 4> operator()(Lanes<float, 4> values, std::uint32_t random) const {
    std::uint32_t quad = 0;
    if constexpr (kCompiled<Feature::kStochastic>) {
      asm("{ .reg .b%1 d; cvt.rs.satfinite.%2x4.f32 d, {%3, %4, %5, %6}, %7; cvt.u32.u%1 %0, d; }"
          : "=r"(quad)
          : "n"(4 * kWidth<Element>), "C"(Element::kName), "f"(values[3]), "f"(values[2]),
            "f"(values[1]), "f"(values[0]), "r"(random));
    } else {
      __trap();
    }
    return {{code_at<Element>(quad, 0), code_at<Element>(quad, 1), code_at<Element>(quad, 2),
             code_at<Element>(quad, 3)}};
  }
};

// No float cvt takes a scale, so MX kernels multiply by its reciprocal first. That is exact, short
// of an overflow or underflow that the element would suffer anyway.
template <class Element>
struct MultiplyThenCvt {
  __device__ std::uint8_t operator()(float value, std::uint8_t scale) const {
    const std::uint32_t reciprocal = scale == 255   ? 0x7FC00000
                                     : scale == 254 ? 0x00400000
                                                    : (254U - scale) << 23;
    return CvtEncode<F32, Element, Nearest, kLow>{}(__fmul_rn(value, __uint_as_float(reciprocal)));
  }
};

template <Half kHalf>
struct CvtScaledInt8 {
  __device__ std::uint8_t operator()(float value, std::uint8_t scale) const {
    std::uint16_t pair = 0;
    if constexpr (kCompiled<Feature::kInt8>) {
      const float other = __uint_as_float(~__float_as_uint(value));
      asm("cvt.rn.satfinite.scaled::n2::ue8m0.s2f6x2.f32 %0, %1, %2, %3;"
          : "=h"(pair)
          : "f"(kHalf == kHigh ? value : other), "f"(kHalf == kHigh ? other : value),
            "h"(static_cast<std::uint16_t>(with_complement<kHalf, 8>(scale))));
    } else {
      __trap();
    }
    return code_at<Int8>(pair, kHalf);
  }
};

namespace {

template <Half kHalf>
struct HalfRoutes {
  static constexpr const char* kRoute = kHalf == kHigh ? ":as=cvt-high" : ":as=cvt-low";
  Routes& routes;
  Architecture architecture;

  template <class Source, class Element, class... Mode>
  void encode() const {
    const Engine engine = instruction_if(has(architecture, kFeatureToEncode<Source, Element>));
    (add_route<CvtEncode<Source, Element, Mode, kHalf>>(
         routes, operation({"encode", Source::kName, Element::kName, Mode::kName}, kRoute), engine),
     ...);
  }

  template <class Element, class Result>
  void decode() const {
    add_route<CvtDecode<Element, Result, kHalf>>(
        routes, operation({"decode", Element::kName, Result::kName}, kRoute),
        instruction_if(has(architecture, kFeatureOf<Element>)));
  }

  template <class... Element>
  void floats() const {
    (encode<F32, Element, Nearest>(), ...);
    (encode<F16, Element, Nearest>(), ...);
    (encode<Bf16, Element, Nearest>(), ...);
    (decode<Element, F16>(), ...);
  }

  void all() const {
    floats<E4m3, E5m2, E2m3, E3m2, E2m1>();
    encode<F32, E8m0, Down, DownOverflowing, Up, UpOverflowing>();
    encode<Bf16, E8m0, Down, DownOverflowing, Up, UpOverflowing>();
    decode<E8m0, Bf16>();
    encode<F32, Int8, Nearest>();
    encode<Bf16, Int8, Nearest>();
    decode<Int8, Bf16>();
    add_route<CvtScaledInt8<kHalf>>(routes,
                                    operation({"scaled-encode", "f32", "int8", "sat"}, kRoute),
                                    instruction_if(has(architecture, Feature::kInt8)));
  }
};

template <class... Element>
void add_whole_register_routes(Routes& routes, Architecture architecture) {
  (add_route<CvtStochastic<Element>>(
       routes, operation({"encode", "f32", Element::kName, "sat"}, ":round=stochastic:as=cvt"),
       instruction_if(has(architecture, Feature::kStochastic))),
   ...);
  (add_route<MultiplyThenCvt<Element>>(
       routes, operation({"scaled-encode", "f32", Element::kName, "sat"}, ":as=mul-cvt"),
       instruction_if(has(architecture, kFeatureOf<Element>))),
   ...);
}

}  // namespace

void add_cvt_routes(Routes& routes, Architecture architecture) {
  HalfRoutes<kLow>{routes, architecture}.all();
  HalfRoutes<kHigh>{routes, architecture}.all();
  add_whole_register_routes<E4m3, E5m2, E2m3, E3m2, E2m1>(routes, architecture);
}

}  // namespace mxconform::device::cuda
