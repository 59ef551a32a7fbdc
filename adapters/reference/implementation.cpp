#include "implementation.hpp"

namespace reference {
namespace {

Kernel plain_kernel_of(const Implementation& implementation) {
  switch (implementation.kind) {
    case Kind::kEncode:
    case Kind::kScaledEncode:
      return encode_kernel(implementation);
    case Kind::kDecode:
      return decode_kernel(implementation);
    case Kind::kLimits:
      return limits_kernel(implementation);
    case Kind::kPack:
    case Kind::kUnpack:
      return packing_kernel(implementation);
    case Kind::kDequantize:
      return dequantize_kernel(implementation);
    case Kind::kQuantize:
      return quantize_kernel(implementation);
    case Kind::kAffine:
      return affine_kernel(implementation);
    default:
      return product_kernel(implementation);
  }
}

}  // namespace

Kernel kernel_of(const Implementation& implementation) {
  Kernel kernel = plain_kernel_of(implementation);
  if (!implementation.around) return kernel;
  return [kernel, around = implementation.around](const Call& call) { around(call, kernel); };
}

}  // namespace reference
