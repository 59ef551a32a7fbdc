// The host paths of the older types in namespace ck, as routes named "ck" and "ck-x32".
// Their scaled_type_convert exists only for gfx950, so the functions beneath it are called.
#include <array>
#include <ck/ck.hpp>
#include <ck/utility/type_convert.hpp>
#include <cstddef>
#include <cstdint>
#include <mxconform/adapter.hpp>
#include <string>

#include "../lanes.hpp"

namespace {

using namespace mxconform::lanes;
using ck::e8m0_bexp_t;
using mxconform::Library;
using u8 = std::uint8_t;

// f6_t is a signed 6-bit integer, so a plain cast would extend its sign.
template <class T>
u8 code_of(T element) {
  return static_cast<unsigned _BitInt(6)>(element);
}

template <class T>
void add_element(Library& lib, const std::string& element) {
  lib.add("encode/f32/" + element + "/sat:as=ck",
          [](float x) { return code_of(ck::type_convert<T>(x)); });
  lib.add("decode/" + element + "/f32:as=ck",
          [](u8 code) { return ck::type_convert<float>(static_cast<T>(code)); });
  lib.add("dequantize/" + element + "/f32:as=ck", [](u8 scale, const u8* codes, float* values) {
    decode<8>(codes, values, kBlock, [scale](u8 code) {
      return ck::utils::to_float<T>(e8m0_bexp_t(scale), static_cast<T>(code));
    });
  });
  lib.add("limits/" + element + ":as=ck", [](mxconform::Limits& limits) {
    using Numeric = ck::NumericLimits<T>;
    limits.exponent_bits = ck::NumericUtils<T>::exp;
    limits.mantissa_bits = ck::NumericUtils<T>::mant;
    limits.bias = ck::NumericUtils<T>::bias;
    limits.emin = ck::NumericUtils<T>::unbiased_exp_min;
    limits.emax = ck::NumericUtils<T>::unbiased_exp_max;
    limits.largest = Numeric::DataMaxNorm();
    limits.largest_code = code_of(Numeric::Max());
    limits.lowest = ck::type_convert<float>(Numeric::Lowest());
    limits.smallest_normal = ck::type_convert<float>(Numeric::Min());
    limits.smallest_subnormal = Numeric::DataMinSubnorm();
  });
}

template <class Vector>
std::array<float, kBlock> values_of(const Vector& codes) {
  return same_bits<std::array<float, kBlock>>(ck::type_convert<ck::float32_t>(codes));
}

// 32 codes at a time, packed by the library's own types.
template <class Packed, class Vector>
void decode_fp6(const u8* codes, float* values, std::size_t count) {
  in_groups<kBlock>(codes, values, count, [](const std::array<u8, kBlock>& group) {
    Packed packed;
    for (std::size_t i = 0; i < kBlock; ++i) packed.pack(std::uint32_t{group[i]}, i);
    return values_of(Vector(packed));
  });
}

void decode_fp4(const u8* codes, float* values, std::size_t count) {
  in_groups<kBlock>(codes, values, count, [](const std::array<u8, kBlock>& group) {
    std::array<u8, kBlock / 2> packed;
    for (std::size_t i = 0; i < packed.size(); ++i) {
      packed[i] = ck::f4x2_pk_t().pack(group[2 * i], group[2 * i + 1]);
    }
    return values_of(same_bits<ck::f4x32_t>(packed));
  });
}

}  // namespace

void add_older_types(Library& lib) {
  add_element<ck::f4_t>(lib, "e2m1");
  add_element<ck::f6_t>(lib, "e2m3");
  add_element<ck::bf6_t>(lib, "e3m2");
  lib.add("scaled-encode/f32/e2m1/sat:scale=f32:as=ck",
          [](float x, float scale) { return code_of(ck::f4_convert_rne(x, scale)); });
  lib.add("decode/e2m1/f32:as=ck-x32", decode_fp4);
  lib.add("decode/e2m3/f32:as=ck-x32", decode_fp6<ck::f6x32_pk_t, ck::f6x32_t>);
  lib.add("decode/e3m2/f32:as=ck-x32", decode_fp6<ck::bf6x32_pk_t, ck::bf6x32_t>);
  lib.add("decode/e8m0/f32:as=ck", [](u8 code) { return static_cast<float>(e8m0_bexp_t(code)); });
}
