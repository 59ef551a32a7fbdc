// The vectorised loops. Each works on float32 bits and ignores the host's floating-point state.
#pragma once

#include <span>

#include "formats.hpp"
#include "number.hpp"

namespace reference {

struct Encoder {
  Format element;
  bool saturate = true;
  Rounding rounding = Rounding::kTiesToEven;
  int random_bits = 32;  // taken from the top of each word

  bool operator==(const Encoder&) const = default;
};

// Values to encode, and the room for their codes.
struct Batch {
  const u32* values;
  const u32* random;  // only for stochastic rounding
  u8* codes;
  size_t count;
};

void encode_batch(const Encoder& encoder, const Batch& batch);
u8 encode(const Encoder& encoder, u32 value);

// f16 and bf16 are widened exactly, and f64 is rounded to odd.
void to_f32(const Format& source, const void* items, u32* values, size_t count);

// In these, `values` holds one block of `length` for each of the other span's items.
void find_amax(const u32* values, size_t length, std::span<u32> amax);
// Quotients are rounded to odd and held to the normal range: no element can tell the difference.
void divide_by_e8m0(u32* values, size_t length, std::span<const u32> scales);
void divide(u32* values, size_t length, std::span<const Number> divisors);

// clamp(round(value x scale + offset)) in float32. This one needs the default rounding mode.
void map_affinely(const float* values, float scale, float offset, int lowest, u8* codes,
                  size_t count);

}  // namespace reference
