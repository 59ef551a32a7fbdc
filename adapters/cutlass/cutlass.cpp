// The host paths of CUTLASS's narrow floating-point types. All of them saturate.

#include <cuda_fp16.h>

// numeric_conversion.h names these device intrinsics in templates that the host never instantiates.
int __byte_perm(...);
int __dp4a(...);
__half2 __hfma2(__half2, __half2, __half2);

#include <cutlass/numeric_conversion.h>
#include <cutlass/numeric_types.h>
#include <cutlass/version.h>

#include <cstdint>
#include <limits>
#include <mxconform/adapter.hpp>
#include <string>

#include "../lanes.hpp"

namespace {

using namespace mxconform::lanes;
using mxconform::Library;
using u8 = std::uint8_t;

// CUTLASS departs from the C++ standard in two members, for all its types: `digits`
// counts only stored bits, and min() is the least positive value. They are read its way.
template <class T>
void limits_of(mxconform::Limits& limits) {
  using Numeric = std::numeric_limits<T>;
  limits.bits = cutlass::sizeof_bits<T>::value;
  limits.mantissa_bits = Numeric::digits;
  limits.largest = static_cast<float>(Numeric::max());
  limits.lowest = static_cast<float>(Numeric::lowest());
  limits.epsilon = static_cast<float>(Numeric::epsilon());
  limits.has_nan = Numeric::has_quiet_NaN;
  limits.has_infinity = Numeric::has_infinity;
  // E8M0, the one unsigned type, has no subnormals.
  (Numeric::is_signed ? limits.smallest_subnormal : limits.smallest_normal) =
      static_cast<float>(Numeric::min());
  if (Numeric::has_quiet_NaN) limits.nan_code = Numeric::quiet_NaN().raw();
  if (Numeric::has_infinity) limits.infinity_code = Numeric::infinity().raw();
}

template <class T>
void add_type(Library& lib, const std::string& element, const std::string& rounding = "") {
  const std::string sat = element + "/sat" + rounding;
  add_encode<double>(lib, kF64, sat, [](double x) { return T(x).raw(); });
  add_encode<float>(lib, kF32, sat, [](float x) { return T(x).raw(); });
  add_decode(lib, element, kF32, "", [](u8 code) { return static_cast<float>(T::bitcast(code)); });
  lib.add("limits/" + element, limits_of<T>);
}

// NumericArrayConverter, four at a time. A 16-bit format has it both ways.
template <class T, class Value, class Bits>
void add_arrays(Library& lib, const std::string& element, const ValueFormat<Bits>& format) {
  using Values = cutlass::Array<Value, 4>;
  using Codes = cutlass::Array<T, 4>;
  add_encode<Values>(lib, format, element + "/sat:as=x4", [](const Values& x) {
    return same_bits<std::uint32_t>(cutlass::NumericArrayConverter<T, Value, 4>()(x));
  });
  add_decode(lib, element, format, ":as=x4", [](std::uint32_t word) {
    return cutlass::NumericArrayConverter<Value, T, 4>()(same_bits<Codes>(word));
  });
}

template <class T>
void add_fp8(Library& lib, const std::string& element) {
  add_type<T>(lib, element);
  add_encode<cutlass::half_t>(lib, kF16, element + "/sat",
                              [](cutlass::half_t x) { return T(x).raw(); });
  add_encode<cutlass::bfloat16_t>(lib, kBf16, element + "/sat", [](cutlass::bfloat16_t x) {
    return cutlass::NumericConverter<T, cutlass::bfloat16_t>()(x).raw();
  });
  add_arrays<T, cutlass::half_t>(lib, element, kF16);
  add_arrays<T, cutlass::bfloat16_t>(lib, element, kBf16);
}

void add_packed_fp4(Library& lib) {
  using cutlass::float_e2m1_t;
  using Values = cutlass::Array<float, 8>;
  add_encode<Values, 4>(lib, kF32, "e2m1/sat:as=x8", [](const Values& x) {
    return same_bits<std::uint32_t>(cutlass::NumericArrayConverter<float_e2m1_t, float, 8>()(x));
  });
  add_decode<4>(lib, "e2m1", kF32, ":as=x8", [](std::uint32_t word) {
    return cutlass::NumericArrayConverter<float, float_e2m1_t, 8>()(
        same_bits<cutlass::Array<float_e2m1_t, 8>>(word));
  });
}

}  // namespace

MXCONFORM_ADAPTER(lib, "cutlass", dotted({CUTLASS_MAJOR, CUTLASS_MINOR, CUTLASS_PATCH})) {
  lib.fact("compiler", __VERSION__);
  add_fp8<cutlass::float_e4m3_t>(lib, "e4m3");
  add_fp8<cutlass::float_e5m2_t>(lib, "e5m2");
  add_type<cutlass::float_e2m3_t>(lib, "e2m3");
  add_type<cutlass::float_e3m2_t>(lib, "e3m2");
  add_type<cutlass::float_e2m1_t>(lib, "e2m1");
  add_type<cutlass::float_ue8m0_t>(lib, "e8m0", ":round=upward");
  add_packed_fp4(lib);
}
