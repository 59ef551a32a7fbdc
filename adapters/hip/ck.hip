// Composable Kernel's FP4 conversions on gfx950, where they use other code than on the host.
#include <cstdint>
#include <string>
#include <type_traits>

// As its own build sets them for gfx950.
#define CK_USE_OCP_FP8 1
#define CK_USE_NATIVE_MX_SUPPORT 1

#include "ck/ck.hpp"
#include "ck/utility/scaled_type_convert.hpp"
#include "ck/utility/type_convert.hpp"
#include "ck_tile/core.hpp"
#include "hip/architecture.hpp"
#include "hip/packed.hpp"

namespace mxconform::device::hip {

template <unsigned kLanes>
using Nibbles = Packed<4, (kLanes + 7) / 8>;

template <unsigned kLanes, class Result>
__device__ Lanes<std::uint8_t, kLanes> codes_in(Result result) {
  Nibbles<kLanes> packed{};
  __builtin_memcpy(&packed, &result, sizeof result);
  Lanes<std::uint8_t, kLanes> codes;
#pragma unroll
  for (unsigned lane = 0; lane < kLanes; ++lane) codes[lane] = packed.code(lane);
  return codes;
}

template <class Argument, unsigned kLanes>
__device__ Argument packed_as(const std::uint8_t* codes) {
  Nibbles<kLanes> packed{};
#pragma unroll
  for (unsigned lane = 0; lane < kLanes; ++lane) packed.set(lane, codes[lane]);
  Argument argument;
  __builtin_memcpy(static_cast<void*>(&argument), &packed, sizeof argument);
  return argument;
}

// Each of these names one route's types and functions.
template <class FloatType, class CodeType, unsigned kCount>
struct CkVector {
  using Value = F32;
  using Values = FloatType;
  using Codes = CodeType;
  static constexpr unsigned kLanes = kCount;

  __device__ static Codes encode(Values x, float scale) { return ck::f4_convert_rne(x, scale); }
  __device__ static Values decode(Codes codes, std::uint8_t scale) {
    return ck::scaled_type_convert<Values>(ck::e8m0_bexp_t(scale), codes);
  }
};

// Not aliases: the disassembly tests could not demangle the _BitInt in a kernel's name.
struct CkOne : CkVector<float, ck::f4_t, 1> {};
struct CkTwo : CkVector<ck::float2_t, ck::f4x2_t, 2> {};
struct CkBlock : CkVector<ck::float32_t, ck::f4x32_t, 32> {};

template <class Route>
struct CkStochastic : Route {
  __device__ static auto encode(typename Route::Values x, float scale) {
    return ck::f4_convert_sr(x, scale);
  }
};

template <class ValueType, unsigned kCount>
struct CkTile {
  using Value = ValueType;
  using One = std::conditional_t<
      std::is_same_v<Value, F32>, float,
      std::conditional_t<std::is_same_v<Value, F16>, ck_tile::fp16_t, ck_tile::bf16_t>>;
  using Values = std::conditional_t<kCount == 1, One, Vector<One, kCount>>;
  using Codes = ck_tile::pk_fp4_t;
  static constexpr unsigned kLanes = kCount;

  __device__ static Codes encode(Values x, float scale) {
    return ck_tile::scaled_type_convert<Codes>(x, scale);
  }
  __device__ static Values decode(Codes codes, std::uint8_t scale) {
    return ck_tile::scaled_type_convert<Values>(codes, static_cast<float>(ck_tile::e8m0_t(scale)));
  }
};

template <class Route>
struct CkEncode {
  static constexpr unsigned kLanes = Route::kLanes;

  __device__ Lanes<std::uint8_t, kLanes> operator()(
      Lanes<typename Route::Value::Bits, kLanes> values, float scale) const {
    if constexpr (kCompiledForGfx950) {
      return codes_in<kLanes>(Route::encode(cast_bits<typename Route::Values>(values), scale));
    } else {
      __builtin_trap();
    }
  }
};

template <class Route>
struct CkDequantize {
  __device__ void operator()(std::uint8_t scale, const std::uint8_t* codes,
                             typename Route::Value::Bits* values) const {
    if constexpr (kCompiledForGfx950) {
#pragma unroll 1
      for (unsigned first = 0; first < kBlockSize; first += Route::kLanes) {
        const auto decoded =
            Route::decode(packed_as<typename Route::Codes, Route::kLanes>(codes + first), scale);
        __builtin_memcpy(values + first, &decoded, sizeof decoded);
      }
    } else {
      __builtin_trap();
    }
  }
};

namespace {

template <class Route>
std::string route_name(const char* library) {
  return ":as=" + (library + (Route::kLanes == 1 ? "" : "-x" + std::to_string(Route::kLanes)));
}

template <class Route>
void add_encoder(Routes& routes, const char* library, const char* options, Engine engine) {
  add_route<CkEncode<Route>>(
      routes,
      operation({"scaled-encode", Route::Value::kName, "e2m1", "sat"},
                ":scale=f32-exponent" + (options + route_name<Route>(library))),
      engine);
}

template <class... Route>
void add_both_ways(Routes& routes, const char* library, Engine engine) {
  (add_encoder<Route>(routes, library, "", engine), ...);
  (add_route<CkDequantize<Route>>(
       routes, operation({"dequantize", "e2m1", Route::Value::kName}, route_name<Route>(library)),
       engine),
   ...);
}

template <class... Route>
void add_stochastic(Routes& routes, Engine engine) {
  (add_encoder<CkStochastic<Route>>(routes, "ck", ":round=stochastic:random=own", engine), ...);
}

}  // namespace

void add_ck_routes(Routes& routes, Architecture architecture) {
  const Engine engine = only_on_gfx950(architecture);
  add_both_ways<CkOne, CkTwo, CkBlock>(routes, "ck", engine);
  add_stochastic<CkOne, CkTwo, CkBlock>(routes, engine);
  add_both_ways<CkTile<F32, 1>, CkTile<F32, 2>, CkTile<F16, 1>, CkTile<F16, 2>, CkTile<Bf16, 1>,
                CkTile<Bf16, 2>>(routes, "ck-tile", engine);
}

}  // namespace mxconform::device::hip
