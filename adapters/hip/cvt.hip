// AMD's conversion instructions: plain, scaled and stochastic, under each selector and mode.
#include <cstdint>
#include <string>
#include <type_traits>
#include <utility>

#include "hip/builtins.hpp"

namespace mxconform::device::hip {

// FP8 saturates only while MODE.FP16_OVFL is set. FP6 and FP4 always do.
template <class Element, bool kSaturates, class Values>
__device__ auto under_mode(Values values) {
  if constexpr (Element::kBits == 8) {
    constexpr int kFp16OvflOfMode = 1 | 23 << 6;
    __builtin_amdgcn_s_setreg(kFp16OvflOfMode, kSaturates);
    // The compiler takes a conversion to be pure, and so could move it above the change of mode.
    std::uint32_t word = 0;
    __builtin_memcpy(&word, &values, sizeof values[0]);
    asm volatile("" : "+v"(word));
    __builtin_memcpy(&values, &word, sizeof values[0]);
  }
  return values;
}

template <class Element, unsigned kLanes, int kSelector, class Register>
__device__ Lanes<std::uint8_t, kLanes> selected_codes(Register result) {
  const auto packed = cast_bits<typename Builtins<Element>::Codes>(result);
  Lanes<std::uint8_t, kLanes> codes;
#pragma unroll
  for (unsigned lane = 0; lane < kLanes; ++lane)
    codes[lane] = packed.code(kSelector * kLanes + lane);
  return codes;
}

template <class Element, unsigned kLanes, int kSelector>
__device__ auto in_selection(const std::uint8_t* codes) {
  auto packed = Builtins<Element>::Codes::unselected();
#pragma unroll
  for (unsigned lane = 0; lane < kLanes; ++lane) packed.set(kSelector * kLanes + lane, codes[lane]);
  return packed;
}

template <class Element, bool kSaturates, int kWord>
struct Encode {
  __device__ Lanes<std::uint8_t, 2> operator()(Lanes<float, 2> values) const {
    const auto x = cast_bits<Vector<float, 2>>(under_mode<Element, kSaturates>(values));
    return selected_codes<Element, 2, kWord>(Builtins<Element>::template encode_plain<kWord>(x));
  }
};

template <class Element, bool kSaturates, int kByte>
struct EncodeRandomly {
  __device__ Lanes<std::uint8_t, 1> operator()(Lanes<float, 1> value, std::uint32_t random) const {
    const float x = under_mode<Element, kSaturates>(value)[0];
    return selected_codes<Element, 1, kByte>(
        Builtins<Element>::template encode_plain_randomly<kByte>(x, random));
  }
};

template <class Element, unsigned kLanes, int kSelector>
struct Decode {
  __device__ Lanes<float, kLanes> operator()(Lanes<std::uint8_t, kLanes> codes) const {
    const auto packed = in_selection<Element, kLanes, kSelector>(codes.items);
    if constexpr (kLanes == 1) {
      return {{Builtins<Element>::template decode_plain_one<kSelector>(packed)}};
    } else {
      return cast_bits<Lanes<float, 2>>(
          Builtins<Element>::template decode_plain<kSelector>(packed));
    }
  }
};

// Stochastic if it takes a random word.
template <class Value, class Element, bool kSaturates, int kSelector, class... Random>
struct ScaledEncode {
  using Cvt = Builtins<Element>;
  static constexpr unsigned kLanes = sizeof...(Random) == 0 ? Cvt::kLanes : Cvt::kRandomLanes;

  __device__ Lanes<std::uint8_t, kLanes> operator()(Lanes<typename Value::Bits, kLanes> values,
                                                    float scale, Random... random) const {
    const auto x =
        cast_bits<Vector<Native<Value>, kLanes>>(under_mode<Element, kSaturates>(values));
    if constexpr (!kCompiledForGfx950) {
      __builtin_trap();
    } else if constexpr (sizeof...(Random) == 0) {
      return selected_codes<Element, kLanes, kSelector>(
          Cvt::template encode<Value, kSelector>(x, scale));
    } else {
      return selected_codes<Element, kLanes, kSelector>(
          Cvt::template encode_randomly<Value, kSelector>(x, random..., scale));
    }
  }
};

template <class Element, class Value, unsigned kLanes, int kSelector>
struct Dequantize {
  __device__ void operator()(std::uint8_t scale_code, const std::uint8_t* codes,
                             typename Value::Bits* values) const {
    if constexpr (kCompiledForGfx950) {
      const auto scale = cast_bits<float>(std::uint32_t{scale_code} << 23);
#pragma unroll 1
      for (unsigned first = 0; first < kBlockSize; first += kLanes) {
        const auto packed = in_selection<Element, kLanes, kSelector>(codes + first);
        if constexpr (kLanes == 1) {
          values[first] = Builtins<Element>::template decode_one<kSelector>(packed, scale);
        } else {
          const auto decoded = Builtins<Element>::template decode<Value, kSelector>(packed, scale);
          __builtin_memcpy(values + first, &decoded, sizeof decoded);
        }
      }
    } else {
      __builtin_trap();
    }
  }
};

namespace {

// Calls add(selector, ":as=...") for each part of a register that `kLanes` codes can take.
template <class Element, unsigned kLanes, class Add>
void for_each_selector(const char* instruction, Add add) {
  constexpr unsigned kBits = Element::kBits * kLanes;
  const std::string route = std::string(":as=") + instruction;
  if constexpr (kBits > 32) {
    add(std::integral_constant<int, 0>(), route);
  } else {
    [&]<int... kSelector>(std::integer_sequence<int, kSelector...>) {
      (add(std::integral_constant<int, kSelector>(),
           route + (kBits == 8 ? "-byte" : "-word") + std::to_string(kSelector)),
       ...);
    }(std::make_integer_sequence<int, 32 / kBits>());
  }
}

constexpr const char* mode_name(bool saturates) { return saturates ? "sat" : "ovf"; }

template <class Element, bool kSaturates>
void add_plain_encoders(Routes& routes, const std::string& element, Engine engine) {
  const std::string name = operation({"encode", "f32", element.c_str(), mode_name(kSaturates)}, "");
  for_each_selector<Element, 2>("cvt-pk", [&](auto word, const std::string& as) {
    add_route<Encode<Element, kSaturates, word()>>(routes, name + as, engine);
  });
  for_each_selector<Element, 1>("cvt-sr", [&](auto byte, const std::string& as) {
    add_route<EncodeRandomly<Element, kSaturates, byte()>>(routes, name + ":round=stochastic" + as,
                                                           engine);
  });
}

template <class Element, unsigned kLanes>
void add_plain_decoders(Routes& routes, const std::string& element, Engine engine) {
  for_each_selector<Element, kLanes>(
      kLanes == 1 ? "cvt" : "cvt-pk", [&](auto selector, const std::string& as) {
        add_route<Decode<Element, kLanes, selector()>>(
            routes, operation({"decode", element.c_str(), "f32"}, as), engine);
      });
}

template <class Element>
void add_plain(Routes& routes, Architecture architecture) {
  for (const Architecture owner : {Architecture::kGfx950, Architecture::kGfx942}) {
    const std::string element =
        Element::kName + std::string(owner == Architecture::kGfx942 ? "fnuz" : "");
    const Engine engine = instruction_if(owner == architecture);
    add_plain_encoders<Element, true>(routes, element, engine);
    add_plain_encoders<Element, false>(routes, element, engine);
    add_plain_decoders<Element, 1>(routes, element, engine);
    add_plain_decoders<Element, 2>(routes, element, engine);
  }
}

template <class Value, class Element, bool kSaturates, class... Random>
void add_scaled_encoders(Routes& routes, Engine engine) {
  constexpr bool kRandom = sizeof...(Random) != 0;
  constexpr unsigned kLanes = ScaledEncode<Value, Element, kSaturates, 0, Random...>::kLanes;
  const std::string name =
      operation({"scaled-encode", Value::kName, Element::kName, mode_name(kSaturates)},
                kRandom ? ":scale=f32-exponent:round=stochastic" : ":scale=f32-exponent");
  for_each_selector<Element, kLanes>(
      kRandom ? "cvt-sr" : "cvt-pk", [&](auto selector, const std::string& as) {
        add_route<ScaledEncode<Value, Element, kSaturates, selector(), Random...>>(
            routes, name + as, engine);
      });
}

template <class Element, class Value, unsigned kLanes>
void add_dequantizers(Routes& routes, Engine engine) {
  for_each_selector<Element, kLanes>(
      kLanes == 1 ? "cvt" : "cvt-pk", [&](auto selector, const std::string& as) {
        add_route<Dequantize<Element, Value, kLanes, selector()>>(
            routes, operation({"dequantize", Element::kName, Value::kName}, as), engine);
      });
}

template <class Element, class... Value>
void add_scaled(Routes& routes, Engine engine) {
  (add_scaled_encoders<Value, Element, true>(routes, engine), ...);
  (add_scaled_encoders<Value, Element, true, std::uint32_t>(routes, engine), ...);
  (add_dequantizers<Element, Value, Builtins<Element>::kLanes>(routes, engine), ...);
  if constexpr (Element::kBits == 8) {
    (add_scaled_encoders<Value, Element, false>(routes, engine), ...);
    (add_scaled_encoders<Value, Element, false, std::uint32_t>(routes, engine), ...);
    add_dequantizers<Element, F32, 1>(routes, engine);
  }
}

template <class... Element>
void add_scaled_elements(Routes& routes, Engine engine) {
  (add_scaled<Element, F32, F16, Bf16>(routes, engine), ...);
}

}  // namespace

void add_cvt_routes(Routes& routes, Architecture architecture) {
  add_plain<E4m3>(routes, architecture);
  add_plain<E5m2>(routes, architecture);
  add_scaled_elements<E4m3, E5m2, E2m3, E3m2, E2m1>(routes, only_on_gfx950(architecture));
}

}  // namespace mxconform::device::hip
