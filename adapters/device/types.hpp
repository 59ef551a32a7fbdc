// Elements and values as types, since an instruction's name must be known at compile time.
#pragma once

#include <cstdint>

namespace mxconform::device {

// NOLINTBEGIN(bugprone-macro-parentheses): `Type` is a name.
#define MXCONFORM_ELEMENT(Type, name, bits, index) \
  struct Type {                                    \
    static constexpr char kName[] = name;          \
    static constexpr unsigned kBits = bits;        \
    static constexpr unsigned kIndex = index;      \
  }
#define MXCONFORM_VALUE(Type, name, Carrier) \
  struct Type {                              \
    static constexpr char kName[] = name;    \
    using Bits = Carrier;                    \
  }
// NOLINTEND(bugprone-macro-parentheses)

// The floats are indexed as the format field of AMD's matrix instructions counts them.
MXCONFORM_ELEMENT(E4m3, "e4m3", 8, 0);
MXCONFORM_ELEMENT(E5m2, "e5m2", 8, 1);
MXCONFORM_ELEMENT(E2m3, "e2m3", 6, 2);
MXCONFORM_ELEMENT(E3m2, "e3m2", 6, 3);
MXCONFORM_ELEMENT(E2m1, "e2m1", 4, 4);
MXCONFORM_ELEMENT(Int8, "int8", 8, 5);
MXCONFORM_ELEMENT(E8m0, "e8m0", 8, 6);

MXCONFORM_VALUE(F64, "f64", double);
MXCONFORM_VALUE(F32, "f32", float);
MXCONFORM_VALUE(F16, "f16", std::uint16_t);
MXCONFORM_VALUE(Bf16, "bf16", std::uint16_t);

#undef MXCONFORM_ELEMENT
#undef MXCONFORM_VALUE

inline constexpr unsigned kBlockSize = 32;

}  // namespace mxconform::device
