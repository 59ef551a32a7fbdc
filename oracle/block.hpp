// What a block's values and scale may be.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "oracle/permitted.hpp"
#include "spec/operation.hpp"

namespace mxconform {

// MX 5.1. `tensor_scale` is a float32; unless it is a power of two, intermediates may be rounded.
Permitted dequantize(const BlockFormat& block, Bits scale, Bits code, const Format& result,
                     Bits tensor_scale = kFloatOne);

// Real rceil code finds amax / largest in float32, and so can differ from the exact rule by an ulp.
enum class RceilArithmetic { kExact, kFloatDivision, kFloatReciprocal };

// The E8M0 code under floor, ceil, even or rceil, for an amax that is finite and not zero.
// Clamped above, but negative where the scale would be below 2^-127.
int scale_under(ScaleRule rule, const Format& source, Bits amax, const Format& element,
                RceilArithmetic arithmetic = RceilArithmetic::kExact);

// Of a quantize, as far as amax tells; the usual scale comes first. `amax` is the block's largest
// magnitude as bits, so a NaN is above Inf.
Permitted permitted_scale(const Operation& operation, Bits amax, Bits tensor_scale = kFloatOne);

// Whether a block is one of those that MX 6.3 leaves open, given its permitted scales: all zero,
// below the smallest scale, or holding Inf or NaN.
bool is_special_block(const Permitted& scales);

// Whether `divisor` cuts more off `amax`, the largest finite value, than MX 6.3 ever does, and
// leaves both the squared and the absolute error of the block clearly above those under `usual`.
bool clips_block(const Operation& operation, std::span<const std::uint32_t> values, Bits amax,
                 Bits divisor, Bits usual);

// Whether a finite block's scale is so large that values are lost which a usual scale keeps.
// `divisor` is divisor_under that scale.
bool loses_values(const Operation& operation, std::span<const std::uint32_t> values, Bits amax,
                  Bits scale, Bits divisor);

// In a special block with that amax and scale, what the element `code` breaks by standing for
// `value`, which converts to something else.
const Clause& broken_in_special_block(const Operation& operation, Bits amax, Bits scale, Bits value,
                                      Bits code);

// The float32 by which a block's values are divided. Empty if it is NaN or zero.
std::optional<Bits> divisor_under(const BlockFormat& block, Bits scale,
                                  Bits tensor_scale = kFloatOne);

// Float32 results that a quantizer may return beside the block.
Bits amax_as_float(const Format& source, Bits amax);
Bits reciprocal_as_float(Bits scale);
// The amax of a block with Inf or NaN, and the reciprocal of a special block's scale other than
// NaN.
Permitted permitted_special_amax(const Format& source, std::span<const std::uint32_t> values);
Permitted permitted_special_reciprocal(Bits scale);

// PTO's integer modes; `scale` and `offset` are float32. With no offset the result is an int8.
Permitted affine(const Format& source, Bits value, Bits scale, std::optional<Bits> offset);

}  // namespace mxconform
