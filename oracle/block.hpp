// What a block's values and scale may be.
#pragma once

#include <optional>

#include "oracle/permitted.hpp"
#include "spec/operation.hpp"

namespace mxconform {

// MX 5.1. `tensor_scale` is a float32; unless it is a power of two, intermediates may be rounded.
Permitted dequantize(const BlockFormat& block, Bits scale, Bits code, const Format& result,
                     Bits tensor_scale = kFloatOne);

// Real rceil code finds amax / largest in float32, and so can differ from the exact rule by an ulp.
enum class RceilArithmetic { kExact, kFloatDivision, kFloatReciprocal };

// The E8M0 code under floor, ceil, even, rceil or v1.1, for an amax that is finite and not zero.
// Clamped above, but negative where the scale would be below 2^-127.
int scale_under(ScaleRule rule, const Format& source, Bits amax, const Format& element,
                RceilArithmetic arithmetic = RceilArithmetic::kExact);

// Of a quantize, as far as amax tells; the usual scale comes first. `amax` is the block's largest
// magnitude as bits, so a NaN is above Inf.
Permitted permitted_scale(const Operation& operation, Bits amax, Bits tensor_scale = kFloatOne);

// Whether a block is one of those that MX 6.3 leaves open, given its permitted scales: all zero,
// below the smallest scale, or holding Inf or NaN.
bool is_special_block(const Permitted& scales);

// The float32 by which a block's values are divided. Empty if it is NaN or zero.
std::optional<Bits> divisor_under(const BlockFormat& block, Bits scale,
                                  Bits tensor_scale = kFloatOne);

// PTO's integer modes; `scale` and `offset` are float32. With no offset the result is an int8.
Permitted affine(const Format& source, Bits value, Bits scale, std::optional<Bits> offset);

}  // namespace mxconform
