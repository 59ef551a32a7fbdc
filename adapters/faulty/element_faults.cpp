// Faults in the conversion of one value.

#include "faults.hpp"

namespace reference {
namespace {

constexpr const char* kE4m3Sat = "encode/f32/e4m3/sat";
constexpr const char* kE2m1Sat = "encode/f32/e2m1/sat";
constexpr const char* kStochastic = "encode/f32/e5m2/sat:round=stochastic";

Change rounding(Rounding rounding) {
  return with_encoder([rounding](Encoder& encoder) { encoder.rounding = rounding; });
}

template <const Format& kFormat>
u32 through(u32 value) {
  return round_to(rounded(decode(value, kF32), kFormat), kF32);
}

u32 without_minus_zero(u32 value) { return value == kSignBit ? 0 : value; }

u8 encode_as(Rounding rounding, const Encoder& encoder, u32 value) {
  return encode({encoder.element, encoder.saturate, rounding}, value);
}

// How far the significand moves right for a subnormal result.
int subnormal_shift(const Encoder& encoder, u32 value) {
  return encoder.element.emin() + 127 - static_cast<int>(magnitude_of(value) >> 23);
}

u8 drop_sticky_bits(const Encoder& encoder, u32 value, u8 code) {
  const int shift = subnormal_shift(encoder, value);
  return shift > 0 && shift < 24 ? encode(encoder, value >> shift << shift) : code;
}

u8 wrap_shift(const Encoder& encoder, u32 value, u8 code) {
  return subnormal_shift(encoder, value) >= 64 ? encode(encoder, value + 64 * kBinade) : code;
}

u8 lose_carry(const Encoder& encoder, u32 value, u8 code) {
  const u8 mantissa = (1U << encoder.element.mantissa_bits) - 1;
  if ((code & mantissa) != 0) return code;
  return encode_as(Rounding::kTowardZero, encoder, value) & ~mantissa;
}

Variants encoding_faults() {
  return {
      {"ties-away",
       "Exact midpoints round away from zero",
       {kE2m1Sat},
       rounding(Rounding::kTiesAway)},
      {"double-round-f16", "Rounds to f16 first", {kE4m3Sat}, with_inputs(through<kF16>)},
      {"double-round-bf16",
       "Rounds to bf16 first",
       {"encode/f32/e5m2/sat", "encode/f16/int8/sat"},
       with_inputs(through<kBf16>)},
      {"double-round-f32",
       "Rounds f64 to f32 first",
       {"encode/f64/e4m3/sat"},
       [](Implementation& self) {
         self.around = [encoder = self.encoder](const Call& call, const Kernel&) {
           for (size_t i = 0; i < call.length; ++i) {
             const auto bits = std::bit_cast<u64>(mxconform::input<double>(call, 0)[i]);
             mxconform::output<u8>(call, 0)[i] =
                 encode(encoder, round_to(decode(bits, kF64), kF32));
           }
         };
       }},
      {"sticky-dropped",
       "Forgets the bits shifted out for a subnormal result",
       {kE2m1Sat},
       with_codes(drop_sticky_bits)},
      {"sticky-bit-missed",
       "One bit in the middle of the mantissa never breaks a tie",
       {kE4m3Sat, "quantize/f32/e4m3/floor", "quantize/f32/e2m1/floor"},
       with_inputs([](u32 value) { return is_nan(value) ? value : value & ~0x800U; })},
      {"truncates",
       "Always rounds toward zero",
       {kE4m3Sat},
       rounding(Rounding::kTowardZero),
       rounds_ties_to_even},
      {"upward-by-magnitude",
       "Rounds negative values away from zero when asked to round upward",
       {"encode/f32/e3m2/sat:round=upward"},
       with_codes([](const Encoder& encoder, u32 value, u8 code) {
         return value > kSignBit ? encode_as(Rounding::kDownward, encoder, value) : code;
       })},
      {"carry-lost",
       "A mantissa that rounds over does not raise the exponent",
       {kE4m3Sat},
       with_codes(lose_carry)},
      {"top-binade-saturates",
       "Every result with exponent field 15 becomes the largest",
       {kE4m3Sat},
       with_codes([](const Encoder&, u32 value, u8 code) {
         return (code & 0x78) == 0x78 && !is_nan(value) ? (code & 0x80) | 0x7E : code;
       })},
      {"overflow-before-rounding",
       "Tests for overflow before it rounds",
       {"encode/f32/e5m2/ovf"},
       with_codes([](const Encoder&, u32 value, u8 code) {
         return magnitude_of(value) > bits_of(57344) && !is_nan(value) ? (code & 0x80) | 0x7C
                                                                       : code;
       })},
      {"other-overflow-mode",
       "Saturates when asked to overflow, and the reverse",
       {kE4m3Sat, "encode/bf16/e5m2/ovf"},
       with_encoder([](Encoder& encoder) { encoder.saturate = !encoder.saturate; })},
      {"infinity-kept",
       "Saturates finite values only",
       {"encode/f32/e5m2/sat"},
       with_codes([](const Encoder&, u32 value, u8 code) {
         return magnitude_of(value) == kInfinity ? code + 1 : code;
       })},
      {"low-nan-is-infinity",
       "Looks for a NaN in the top 16 bits alone",
       {kE4m3Sat},
       with_inputs(
           [](u32 value) { return magnitude_of(value) >> 16 == 0x7F80 ? kInfinity : value; })},
      {"shift-wraps",
       "Takes the subnormal shift modulo 64",
       {"encode/f32/e5m2/sat"},
       with_codes(wrap_shift)},
      {"minus-zero-lost",
       "Adds +0 before converting to FP4",
       {kE2m1Sat},
       with_inputs(without_minus_zero)},
      {"minus-zero-lost-fp8",
       "Adds +0 before converting to FP8",
       {kE4m3Sat},
       with_inputs(without_minus_zero)},
      {"inputs-flushed",
       "Reads subnormal f16 inputs as zero",
       {"encode/f16/e5m2/sat"},
       with_inputs([](u32 value) {
         return magnitude_of(value) < bits_of(0x1p-14F) ? value & kSignBit : value;
       })},
      {"results-flushed",
       "Gives zero for a subnormal result",
       {kE4m3Sat, "encode/f32/e2m3/sat"},
       with_codes([](const Encoder& encoder, u32, u8 code) {
         const u8 sign = code & encoder.element.sign_bit();
         return (code ^ sign) >> encoder.element.mantissa_bits == 0 ? sign : code;
       })},
      {"fnuz-for-ocp",
       "Implements E4M3FNUZ under the name E4M3",
       {kE4m3Sat, "decode/e4m3/f32"},
       [](Implementation& self) { self.encoder.element = self.a.element = kE4m3Fnuz; }},
      {"int8-two-minimums",
       "Rounds to -2, but saturates to -127/64",
       {"encode/f32/int8/sat"},
       with_codes([](const Encoder&, u32 value, u8 code) {
         return code == 0x80 && magnitude_of(value) > bits_of(2) ? 0x81 : code;
       })},
      {"int8-wraps",
       "A value that rounds to 2 wraps round to -2",
       {"encode/f32/int8/sat"},
       with_codes([](const Encoder&, u32 value, u8 code) {
         return value >= bits_of(127.5F / 64) && value < bits_of(2) ? 0x80 : code;
       })},
      {"high-bits-set",
       "Extends an FP4 code's sign through its byte",
       {kE2m1Sat},
       with_codes([](const Encoder&, u32, u8 code) { return code >= 8 ? code | 0xF0 : code; })},
      {"e8m0-power-raised",
       "Rounding up to E8M0 raises exact powers of two too",
       {"encode/f32/e8m0/sat:round=upward"},
       with_inputs([](u32 value) { return value < kF32.largest_code ? value + 1 : value; })},
      {"e8m0-wraps",
       "Inf and values above 2^127 give the smallest scale",
       {"encode/bf16/e8m0/sat:round=upward", "encode/f32/e8m0/ovf:round=toward-zero"},
       with_codes([](const Encoder&, u32 value, u8 code) -> u8 {
         return value > bits_of(0x1p127F) && value <= kInfinity ? 0 : code;
       })},
      {"e8m0-wraps-below",
       "Values below 2^-127 give the largest scale",
       {"encode/bf16/e8m0/sat:round=upward"},
       with_codes([](const Encoder&, u32 value, u8 code) -> u8 {
         return value != 0 && value < kBinade / 2 ? 0xFE : code;
       })},
      {"e8m0-unsaturated",
       "A value that rounds past 2^127 gives NaN, though it is to saturate",
       {"encode/f32/e8m0/sat:round=upward"},
       with_encoder([](Encoder& encoder) { encoder.saturate = false; })},
      {"e8m0-other-tie-rule",
       "Ties between scales go the other way than the name says",
       {"encode/bf16/e8m0/sat:round=ties-to-even", "encode/f32/e8m0/sat:round=ties-away"},
       with_encoder([](Encoder& encoder) {
         const bool is_away = encoder.rounding == Rounding::kTiesAway;
         encoder.rounding = is_away ? Rounding::kTiesToEven : Rounding::kTiesAway;
       })},
  };
}

Variants stochastic_faults() {
  return {
      {"stochastic-biased",
       "The random addend sits five bits too low",
       {kStochastic},
       with_random([](const Batch& batch, size_t i) { return batch.random[i] >> 5; })},
      {"stochastic-nearest",
       "Ignores the random bits",
       {kStochastic},
       rounding(Rounding::kTiesToEven)},
      {"stochastic-coin",
       "Takes either neighbour with equal chance, however near it is",
       {kStochastic},
       with_random(
           [](const Batch& batch, size_t i) { return batch.random[i] >> 31 != 0 ? ~0U : 0U; })},
      {"stochastic-short",
       "Uses 3 random bits and declares 8",
       {"encode/f32/e4m3/sat:round=stochastic:random-bits=8"},
       with_encoder([](Encoder& encoder) { encoder.random_bits = 3; })},
      {"stochastic-off-by-one",
       "Compares with <= for <, so that one random word moves an exact value",
       {kStochastic},
       [](Implementation& self) {
         self.encode = [](const Encoder& encoder, const Batch& batch) {
           encode_batch(encoder, batch);
           for (size_t i = 0; i < batch.count; ++i) {
             if (batch.random[i] == 0 && batch.codes[i] == 1) batch.codes[i] = 2;
           }
         };
       }},
      {"stochastic-moves-exact",
       "Sometimes moves a value that needs no rounding",
       {kStochastic},
       [](Implementation& self) {
         self.encode = [](const Encoder& encoder, const Batch& batch) {
           encode_batch(encoder, batch);
           for (size_t i = 0; i < batch.count; ++i) {
             if (batch.random[i] >> 24 != 0xFF || magnitude_of(batch.values[i]) >= kInfinity)
               continue;
             const u32 nudged = batch.values[i] + 1;
             encode_batch(encoder, {&nudged, std::array{~0U}.data(), &batch.codes[i], 1});
           }
         };
       }},
      {"stochastic-subnormals-nearest",
       "Rounds subnormal results to nearest",
       {kStochastic},
       with_random([](const Batch& batch, size_t i) {
         return magnitude_of(batch.values[i]) < bits_of(0x1p-14F) ? 0x80000000 : batch.random[i];
       })},
      {"stochastic-shift-clamped",
       "A value far below the smallest element is shifted only so far",
       {kStochastic},
       with_inputs([](u32 value) {
         const bool is_far_below =
             magnitude_of(value) != 0 && magnitude_of(value) < bits_of(0x1p-24F);
         return is_far_below ? (value & ~kInfinity) | bits_of(0x1p-18F) : value;
       })},
      {"stochastic-negatives-truncated",
       "Adds no random bits to negative values",
       {kStochastic},
       with_random([](const Batch& batch, size_t i) {
         return batch.values[i] >= kSignBit ? 0 : batch.random[i];
       })},
  };
}

Variants decoding_faults() {
  return {
      {"nan-as-480",
       "E4M3's NaN codes decode as numbers",
       {"decode/e4m3/f32"},
       [](Implementation& self) { self.a.element.largest_code = 0x7F; }},
      {"infinity-as-nan",
       "E5M2's infinities decode as NaN",
       {"decode/e5m2/f16"},
       [](Implementation& self) { self.a.element.has_infinity = false; }},
      {"subnormal-as-normal",
       "Subnormals decode with a leading one",
       {"decode/e2m1/f32"},
       with_decoding([](u64 code, const Format& format) {
         return (code & 7) == 1 ? Number{3, -2, code > 7} : decode(code, format);
       })},
      {"sign-leaks",
       "Negative codes decode as if bit 2 were set",
       {"decode/e2m1/f32"},
       with_decoding([](u64 code, const Format& format) {
         return decode(code > 7 ? code | 4 : code, format);
       })},
      {"minus-zero-decodes-positive",
       "FP8's -0 decodes as +0",
       {"decode/e4m3/f32"},
       with_decoding(
           [](u64 code, const Format& format) { return decode(code == 0x80 ? 0 : code, format); })},
      {"max-one-short",
       "The published maximum is one code too low",
       {"limits/e4m3", "limits/e5m2"},
       [](Implementation& self) {
         self.around = [format = self.a.element](const Call& call, const Kernel& kernel) {
           kernel(call);
           static_cast<mxconform::Limits*>(call.outputs[0].data)->largest =
               std::bit_cast<double>(round_to(decode(format.largest_code - 1, format), kF64));
         };
       },
       [](const Operation& operation) { return operation.kind == Kind::kLimits; }},
  };
}

}  // namespace

Variants element_faults() {
  return joined({encoding_faults(), stochastic_faults(), decoding_faults()});
}

}  // namespace reference
