// The host paths of ck_tile's pk_fp4_t and e8m0_t.
#include <ck_tile/core.hpp>
#include <cstddef>
#include <cstdint>
#include <mxconform/adapter.hpp>
#include <string>

#include "../lanes.hpp"

void add_older_types(mxconform::Library& lib);

namespace {

using namespace mxconform::lanes;
using ck_tile::e8m0_t;
using ck_tile::pk_fp4_t;
using mxconform::Call;
using mxconform::Library;
using u8 = std::uint8_t;

// A lone value is converted into both halves of the byte.
u8 low_code(pk_fp4_t pair) { return pair.unpack(ck_tile::number<0>{}).get(); }

template <class One, class Two, class Bits>
void add_conversions(Library& lib, const ValueFormat<Bits>& format) {
  using ck_tile::scaled_type_convert;
  using ck_tile::type_convert;
  add_encode<One>(lib, format, "e2m1/sat",
                  [](One x) { return low_code(type_convert<pk_fp4_t>(x)); });
  add_encode<Two, 4>(lib, format, "e2m1/sat:as=x2",
                     [](Two x) { return type_convert<pk_fp4_t>(x).get(); });
  add_decode(lib, "e2m1", format, "", [](u8 code) { return type_convert<One>(pk_fp4_t(code)); });
  add_decode<4>(lib, "e2m1", format, ":as=x2",
                [](u8 codes) { return type_convert<Two>(pk_fp4_t(codes)); });

  const std::string scaled = "scaled-encode/" + format.name + "/e2m1/sat:scale=f32";
  lib.add(scaled, [](Bits x, float scale) {
    return low_code(scaled_type_convert<pk_fp4_t>(same_bits<One>(x), scale));
  });
  lib.add(scaled + ":as=x2", [](const Call& call) {
    const float scale = mxconform::input<float>(call, 1)[0];
    encode<Two, 4>(mxconform::input<Bits>(call, 0).data(), mxconform::output<u8>(call, 0).data(),
                   call.length,
                   [scale](Two x) { return scaled_type_convert<pk_fp4_t>(x, scale).get(); });
  });
  lib.add("dequantize/e2m1/" + format.name, [](u8 scale, const u8* codes, Bits* values) {
    decode<4>(codes, values, kBlock, [scale](u8 pair) {
      return scaled_type_convert<Two>(pk_fp4_t(pair), static_cast<float>(e8m0_t(scale)));
    });
  });
}

void pack(const Call& call) {
  const auto codes = mxconform::input<u8>(call, 0);
  const auto bytes = mxconform::output<u8>(call, 0);
  for (std::size_t row = 0; row < bytes.rows(); ++row) {
    for (std::size_t i = 0; i < bytes.columns(); ++i) {
      bytes(row, i) = pk_fp4_t::pack(codes(row, 2 * i), codes(row, 2 * i + 1)).get();
    }
  }
}

void unpack(const Call& call) {
  const auto bytes = mxconform::input<u8>(call, 0);
  const auto codes = mxconform::output<u8>(call, 0);
  for (std::size_t row = 0; row < bytes.rows(); ++row) {
    for (std::size_t i = 0; i < bytes.columns(); ++i) {
      const pk_fp4_t pair(bytes(row, i));
      codes(row, 2 * i) = low_code(pair);
      codes(row, 2 * i + 1) = pair.unpack(ck_tile::number<1>{}).get();
    }
  }
}

template <class T>
void shared_limits(mxconform::Limits& limits) {
  limits.exponent_bits = ck_tile::numeric_traits<T>::exp;
  limits.mantissa_bits = ck_tile::numeric_traits<T>::mant;
  limits.bias = ck_tile::numeric_traits<T>::bias;
  limits.largest = static_cast<float>(ck_tile::numeric<T>::max());
  limits.smallest_normal = static_cast<float>(ck_tile::numeric<T>::min());
  limits.has_infinity = ck_tile::numeric<T>::has_inf();
}

}  // namespace

MXCONFORM_ADAPTER(lib, "ck", MXCONFORM_CK_VERSION) {
  lib.fact("compiler", __VERSION__);
  add_conversions<float, ck_tile::fp32x2_t>(lib, kF32);
  add_conversions<ck_tile::fp16_t, ck_tile::fp16x2_t>(lib, kF16);
  add_conversions<ck_tile::bf16_t, ck_tile::bf16x2_t>(lib, kBf16);
  lib.add("pack/e2m1", pack).length(2);
  lib.add("unpack/e2m1", unpack).length(2);
  lib.add("limits/e2m1", [](mxconform::Limits& limits) {
    using Numeric = ck_tile::numeric<pk_fp4_t>;
    shared_limits<pk_fp4_t>(limits);
    limits.lowest = static_cast<float>(Numeric::lowest());
    limits.smallest_subnormal = static_cast<float>(Numeric::denorm_min());
    limits.epsilon = static_cast<float>(Numeric::epsilon());
  });

  lib.add("encode/f32/e8m0/ovf:round=toward-zero", [](float x) { return e8m0_t(x).get(); });
  lib.add("decode/e8m0/f32", [](u8 code) { return static_cast<float>(e8m0_t(code)); });
  lib.add("limits/e8m0", [](mxconform::Limits& limits) {
    shared_limits<e8m0_t>(limits);
    limits.nan_code = ck_tile::numeric<e8m0_t>::quiet_NaN().get();
  });

  add_older_types(lib);
}
