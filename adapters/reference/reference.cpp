// The target `reference`: a covering set of operations, and any other that is asked for by name.
#include <mxconform/adapter.hpp>
#include <string>
#include <utility>
#include <vector>

#include "variant.hpp"

namespace reference {
namespace {

// What the specifications demand of the six formats.
std::vector<std::string> required_operations() {
  std::vector<std::string> names;
  for (const std::string element : {"e4m3", "e5m2", "e2m3", "e3m2", "e2m1", "int8"}) {
    const auto add = [&](std::string_view before, std::string_view after) {
      names.emplace_back(before).append(element).append(after);
    };
    add("encode/f32/", "/sat");
    if (element == "e4m3" || element == "e5m2") {
      add("encode/f32/", "/ovf");
      for (const char* source : {"encode/f16/", "encode/bf16/"}) {
        for (const char* mode : {"/sat", "/ovf"}) add(source, mode);
      }
    }
    add("decode/", "/f32");
    add("dequantize/", "/f32");
    add("quantize/f32/", "/floor");
    add("dot/", "/" + element + "/f32:accumulate=exact");
  }
  return names;
}

// Between them, these touch every other kind, format, rounding, rule, block, packing and layout.
constexpr const char* kOtherOperations[] = {
    "encode/f64/e4m3/sat",
    "encode/f16/e2m3/sat:round=ties-away",
    "encode/bf16/e5m2/ovf:round=toward-zero",
    "encode/f16/int8/sat:round=upward",
    "encode/bf16/e3m2/sat:round=downward",
    "encode/f32/e4m3/sat:round=stochastic",
    "encode/f32/e8m0/sat:round=upward",
    "encode/bf16/e8m0/ovf:round=nearest",
    "encode/f16/e4m3fnuz/ovf",
    "decode/e8m0/f64",
    "decode/e5m2fnuz/f16",
    "limits/e4m3",
    "limits/e8m0",
    "pack/e2m1:axis=0",
    "unpack/e3m2",
    "scaled-encode/bf16/e2m1/sat",
    "scaled-encode/f16/e4m3/ovf:scale=f32",
    "scaled-encode/f32/e3m2/sat:scale=f32-exponent",
    "dequantize/e2m1/bf16:pack=split:scales=aiter",
    "dequantize/nvfp4/f16:pack=high-first:tensor-scale=f32",
    "quantize/bf16/e2m1/rceil:pack=low-first:scales=cublas",
    "quantize/f16/e2m3/even:pack=dense:scales=zz",
    "quantize/f32/e5m2/ceil:axis=0:amax=f32:reciprocal=f32",
    "quantize/f32/e4m3/any:scales=own",
    "quantize/f32/nvfp4/nearest:tensor-scale=f32",
    "affine/f32/int8",
    "affine/f32/uint8",
    "dot/bf16/e2m1/bf16:addend=f32:accumulate=exact",
    "gemm/e4m3/e2m1/f32:b-pack=low-first:a-scales=zz:b-scales=nn:accumulate=exact",
    "dot/e4m3/e5m2/f32:a-scales=none:b-scales=none:accumulate=hopper",
    "gemm/nvfp4/nvfp4/f16:b-axis=0:accumulate=exact",
    "encode/f32/e3m4/ovf",
    "encode/f32/int4/sat",
    "encode/f32/ue4m3/sat",
    "encode/f32/ue5m3/ovf",
    "decode/e3m4/f32",
    "decode/int4/f32",
    "decode/ue4m3/f32",
    "decode/ue5m3/f32",
    "limits/e3m4",
    "limits/int4",
    "limits/ue4m3",
    "limits/ue5m3",
    "quantize/f32/e4m3/v1.1",
    "quantize/bf16/e4m3/nearest:block=128:scale-type=f32",
    "quantize/bf16/e4m3/nearest:block=128x128:scale-type=f32",
    "dequantize/int4/f32:block=16:scale-type=ue5m3:pack=low-first",
    "dequantize/e2m1/f32:block=row:scale-type=bf16",
    "gemm/e4m3/e4m3/bf16:a-block=128:b-block=128x128:scale-type=f32",
    "gemm/e4m3/e4m3/f32:block=row:scale-type=f32:accumulate=exact",
    "gemm/e4m3/e4m3/f32:block=tensor:scale-type=f32:accumulate=exact",
};

}  // namespace
}  // namespace reference

MXCONFORM_ADAPTER(lib, "reference", MXCONFORM_VERSION) {
  using namespace reference;
  std::vector<std::string> names = required_operations();
  names.insert(names.end(), std::begin(kOtherOperations), std::end(kOtherOperations));
  offer(lib, std::move(names), unchanged(), [](const Operation&) { return true; });
}
