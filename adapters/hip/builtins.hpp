// AMD's conversion builtins behind one interface (CDNA4 ISA, 7.3). A selector picks the part of a
// register that is read or written; the first operand lands in the low bits of that part.
#pragma once

#include <cstdint>
#include <type_traits>

#include "hip/architecture.hpp"
#include "hip/packed.hpp"

namespace mxconform::device::hip {

template <class Value>
using Native = std::conditional_t<std::is_same_v<Value, F32>, float,
                                  std::conditional_t<std::is_same_v<Value, F16>, _Float16, __bf16>>;

template <class Element>
struct Builtins;

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and argument lists.
#define MXCONFORM_CVT(name) __builtin_amdgcn_cvt_##name

// Returns what the builtin for `Value` gives. Its name is `before`, the type, then `after`.
#define MXCONFORM_BY_VALUE(f32_call, before, after, ...)                     \
  if constexpr (std::is_same_v<Value, F32>) {                                \
    return f32_call;                                                         \
  } else if constexpr (std::is_same_v<Value, F16>) {                         \
    return __builtin_amdgcn_cvt_scalef32_##before##f16##after(__VA_ARGS__);  \
  } else {                                                                   \
    return __builtin_amdgcn_cvt_scalef32_##before##bf16##after(__VA_ARGS__); \
  }

// In assembly, because clang 21's builtins swap source bytes 1 and 2: they put the selector's high
// bit in OPSEL[0] (llvm-project pull request 151286).
#define MXCONFORM_FROM_BYTE(Result, name)                                  \
  Result result;                                                           \
  asm("v_cvt_scalef32_" name " %0, %1, %2 op_sel:[%3,%4,0]"                \
      : "=&v"(result)                                                      \
      : "v"(codes.words[0]), "v"(scale), "n"(kByte & 1), "n"(kByte >> 1)); \
  return result

#define MXCONFORM_FP8(Element, fp8)                                                               \
  template <>                                                                                     \
  struct Builtins<Element> {                                                                      \
    using Codes = Packed<8, 1>;                                                                   \
    static constexpr unsigned kLanes = 2;                                                         \
    static constexpr unsigned kRandomLanes = 1;                                                   \
                                                                                                  \
    template <int kWord>                                                                          \
    __device__ static int encode_plain(Vector<float, 2> x) {                                      \
      return MXCONFORM_CVT(pk_##fp8##_f32)(x[0], x[1], kUnselected, kWord);                       \
    }                                                                                             \
    template <int kByte>                                                                          \
    __device__ static int encode_plain_randomly(float x, std::uint32_t random) {                  \
      return MXCONFORM_CVT(sr_##fp8##_f32)(x, random, kUnselected, kByte);                        \
    }                                                                                             \
    template <int kWord>                                                                          \
    __device__ static Vector<float, 2> decode_plain(Codes codes) {                                \
      return MXCONFORM_CVT(pk_f32_##fp8)(codes.words[0], kWord);                                  \
    }                                                                                             \
    template <int kByte>                                                                          \
    __device__ static float decode_plain_one(Codes codes) {                                       \
      return MXCONFORM_CVT(f32_##fp8)(codes.words[0], kByte);                                     \
    }                                                                                             \
    template <class Value, int kWord>                                                             \
    __device__ static auto encode(Vector<Native<Value>, 2> x, float scale) {                      \
      const auto old = cast_bits<Vector<short, 2>>(+kUnselected);                                 \
      MXCONFORM_BY_VALUE(MXCONFORM_CVT(scalef32_pk_##fp8##_f32)(old, x[0], x[1], scale, kWord),   \
                         pk_##fp8##_, , old, x, scale, kWord)                                     \
    }                                                                                             \
    template <class Value, int kByte>                                                             \
    __device__ static auto encode_randomly(Vector<Native<Value>, 1> x, std::uint32_t random,      \
                                           float scale) {                                         \
      MXCONFORM_BY_VALUE(                                                                         \
          MXCONFORM_CVT(scalef32_sr_##fp8##_f32)(kUnselected, x[0], random, scale, kByte),        \
          sr_##fp8##_, , kUnselected, x[0], random, scale, kByte)                                 \
    }                                                                                             \
    template <class Value, int kWord>                                                             \
    __device__ static auto decode(Codes codes, float scale) {                                     \
      MXCONFORM_BY_VALUE(MXCONFORM_CVT(scalef32_pk_f32_##fp8)(codes.words[0], scale, kWord), pk_, \
                         _##fp8, codes.words[0], scale, kWord)                                    \
    }                                                                                             \
    template <int kByte>                                                                          \
    __device__ static float decode_one(Codes codes, float scale) {                                \
      MXCONFORM_FROM_BYTE(float, "f32_" #fp8);                                                    \
    }                                                                                             \
  }

// A vector of six words is padded to eight. From f32, the two sources are interleaved.
#define MXCONFORM_FP6(Element, fp6)                                                              \
  template <>                                                                                    \
  struct Builtins<Element> {                                                                     \
    using Codes = Packed<6, 8>;                                                                  \
    static constexpr unsigned kLanes = 32;                                                       \
    static constexpr unsigned kRandomLanes = 32;                                                 \
                                                                                                 \
    template <class Value, int>                                                                  \
    __device__ static auto encode(Vector<Native<Value>, 32> x, float scale) {                    \
      MXCONFORM_BY_VALUE(MXCONFORM_CVT(scalef32_2xpk16_##fp6##_f32)(x.even, x.odd, scale),       \
                         pk32_##fp6##_, , x, scale)                                              \
    }                                                                                            \
    template <class Value, int>                                                                  \
    __device__ static auto encode_randomly(Vector<Native<Value>, 32> x, std::uint32_t random,    \
                                           float scale) {                                        \
      MXCONFORM_BY_VALUE(MXCONFORM_CVT(scalef32_sr_pk32_##fp6##_f32)(x, random, scale),          \
                         sr_pk32_##fp6##_, , x, random, scale)                                   \
    }                                                                                            \
    template <class Value, int>                                                                  \
    __device__ static auto decode(Codes codes, float scale) {                                    \
      const auto words = cast_bits<Vector<std::uint32_t, 8>>(codes);                             \
      const Vector<std::uint32_t, 6> six =                                                       \
          __builtin_shufflevector(words, words, 0, 1, 2, 3, 4, 5);                               \
      MXCONFORM_BY_VALUE(MXCONFORM_CVT(scalef32_pk32_f32_##fp6)(six, scale), pk32_, _##fp6, six, \
                         scale)                                                                  \
    }                                                                                            \
  }
// NOLINTEND(bugprone-macro-parentheses)

MXCONFORM_FP8(E4m3, fp8);
MXCONFORM_FP8(E5m2, bf8);
MXCONFORM_FP6(E2m3, fp6);
MXCONFORM_FP6(E3m2, bf6);

template <>
struct Builtins<E2m1> {
  using Codes = Packed<4, 1>;
  static constexpr unsigned kLanes = 2;
  static constexpr unsigned kRandomLanes = 2;

  template <class Value, int kByte>
  __device__ static auto encode(Vector<Native<Value>, 2> x, float scale) {
    MXCONFORM_BY_VALUE(MXCONFORM_CVT(scalef32_pk_fp4_f32)(kUnselected, x[0], x[1], scale, kByte),
                       pk_fp4_, , kUnselected, x, scale, kByte)
  }
  template <class Value, int kByte>
  __device__ static auto encode_randomly(Vector<Native<Value>, 2> x, std::uint32_t random,
                                         float scale) {
    MXCONFORM_BY_VALUE(MXCONFORM_CVT(scalef32_sr_pk_fp4_f32)(kUnselected, x, random, scale, kByte),
                       sr_pk_fp4_, , kUnselected, x, random, scale, kByte)
  }
  template <class Value, int kByte>
  __device__ static auto decode(Codes codes, float scale) {
    if constexpr (std::is_same_v<Value, F32>) {
      MXCONFORM_FROM_BYTE(std::uint64_t, "pk_f32_fp4");
    } else if constexpr (std::is_same_v<Value, F16>) {
      MXCONFORM_FROM_BYTE(std::uint32_t, "pk_f16_fp4");
    } else {
      MXCONFORM_FROM_BYTE(std::uint32_t, "pk_bf16_fp4");
    }
  }
};

}  // namespace mxconform::device::hip
