// What is open in the conversion of one value.
#include <cfenv>

#include "choices.hpp"

namespace reference {
namespace {

constexpr std::initializer_list<const char*> kWithNan = {
    "encode/f32/e4m3/ovf", "encode/f32/e5m2/sat", "encode/f16/e5m2/ovf",
    "scaled-encode/f32/e5m2/sat"};
constexpr std::initializer_list<const char*> kWithoutNan = {
    "encode/f32/e2m1/sat", "encode/bf16/e2m3/sat", "encode/f16/e3m2/sat", "encode/f32/int8/sat"};

// Replaces every NaN code, an overflow's too.
Change nan_codes(u8 (*code_for)(u32 value, bool is_e5m2)) {
  return with_codes([code_for](const Encoder& encoder, u32 value, u8 code) {
    const bool is_e5m2 = encoder.element.has_infinity;
    return (code & 0x7F) > (is_e5m2 ? 0x7C : 0x7E) ? code_for(value, is_e5m2) : code;
  });
}

Change e8m0_gives_nan(bool (*is_affected)(u32 value)) {
  return with_codes([is_affected](const Encoder&, u32 value, u8 code) {
    return is_affected(value) ? 0xFF : code;
  });
}

u32 without_negatives(u32 value) { return value >= kSignBit && !is_nan(value) ? 0 : value; }

Variants special_value_choices() {
  return {
      {"nan-positive", "Every NaN is 0x7F", kWithNan,
       nan_codes([](u32, bool) -> u8 { return 0x7F; })},
      {"nan-negative", "Every NaN is the first negative one", kWithNan,
       nan_codes([](u32, bool is_e5m2) -> u8 { return is_e5m2 ? 0xFD : 0xFF; })},
      {"nan-payload", "A NaN's code and sign depend on all of its payload", kWithNan,
       nan_codes([](u32 value, bool is_e5m2) -> u8 {
         return (noise_of(value) & 0x80) | (0x7F - (is_e5m2 ? noise_of(value) % 3 : 0));
       })},
      {"nan-decodes-signalling",
       "NaN decodes as a negative signalling NaN",
       {"decode/e5m2/f32", "decode/e4m3/f16", "decode/e8m0/bf16", "dequantize/e4m3/f32",
        "dot/e4m3/e4m3/f32"},
       with_result_rounding([](const Number& value, const Format& format) {
         return value.kind == Number::kNan ? format.sign_bit() | (format.largest_code + 2)
                                           : round_to(value, format);
       })},
      {"nan-to-largest", "NaN gives the largest FP6, FP4 or INT8 value", kWithoutNan,
       with_inputs([](u32 value) { return is_nan(value) ? kInfinity : value; })},
      {"nan-to-signed-largest", "NaN gives the largest FP6, FP4 or INT8 value of its sign",
       kWithoutNan,
       with_inputs([](u32 value) { return is_nan(value) ? value & ~kMantissa : value; })},
      {"nan-to-any-code", "NaN gives an FP6, FP4 or INT8 code that depends on its payload",
       kWithoutNan, with_codes([](const Encoder& encoder, u32 value, u8 code) {
         return is_nan(value) ? noise_of(value) >> (8 - encoder.element.bits) : code;
       })},
      {"int8-symmetric",
       "INT8 leaves -2 unused",
       {"encode/f32/int8/sat", "encode/bf16/int8/sat:round=downward", "scaled-encode/f16/int8/sat",
        "quantize/f32/int8/floor"},
       with_codes([](const Encoder& encoder, u32, u8 code) {
         return code + (code == encoder.element.sign_bit());
       }),
       [](const Operation& operation) {
         return rounds_ties_to_even(operation) && operation.a.element.sign == Sign::kTwosComplement;
       }},
      {"follows-host-rounding",
       "Rounds as the host's rounding mode says",
       {"encode/f32/e4m3/sat"},
       [](Implementation& self) {
         self.encode = [](Encoder encoder, const Batch& batch) {
           if (std::fegetround() != FE_TONEAREST) encoder.rounding = Rounding::kTowardZero;
           encode_batch(encoder, batch);
         };
       }},
      {"directed-overflow-finite",
       "A finite overflow rounded toward zero gives the largest value",
       {"encode/f32/e5m2/ovf:round=toward-zero", "encode/bf16/e4m3/ovf:round=upward",
        "encode/f16/e4m3/ovf:round=downward"},
       with_codes([](const Encoder& encoder, u32 value, u8 code) {
         const Rounding away = value < kSignBit ? Rounding::kUpward : Rounding::kDownward;
         const bool overflowed =
             (code & 0x7F) > encoder.element.largest_code && magnitude_of(value) < kInfinity;
         return overflowed && encoder.rounding != away ? code - 1 : code;
       })},
  };
}

Variants e8m0_choices() {
  constexpr const char* kUpward = "encode/f32/e8m0/sat:round=upward";
  constexpr const char* kTowardZero = "encode/bf16/e8m0/ovf:round=toward-zero";
  constexpr const char* kNearest = "encode/f32/e8m0/ovf:round=nearest";
  return {
      {"e8m0-ties-even",
       "A tie between two scales goes to the even code",
       {kNearest},
       with_encoder([](Encoder& encoder) { encoder.rounding = Rounding::kTiesToEven; })},
      {"e8m0-ties-unnamed",
       "A tie between two scales goes up, and the name has no tie rule",
       {"encode/bf16/e8m0/sat"},
       with_encoder([](Encoder& encoder) { encoder.rounding = Rounding::kTiesAway; })},
      {"e8m0-ties-down",
       "A tie between two scales goes to the smaller",
       {kNearest},
       with_inputs([](u32 value) {
         return magnitude_of(value) - 1 < kF32.largest_code ? value - 1 : value;
       })},
      {"e8m0-nan-unless-positive",
       "Zero and negative values give the NaN scale",
       {kUpward, kTowardZero, kNearest},
       e8m0_gives_nan([](u32 value) { return value == 0 || value >= kSignBit; })},
      {"e8m0-nan-out-of-range",
       "Values outside 2^-127 to 2^127 give the NaN scale",
       {"encode/f32/e8m0/ovf:round=upward", kTowardZero, kNearest},
       e8m0_gives_nan([](u32 value) {
         return magnitude_of(value) < kBinade / 2 || magnitude_of(value) >= kInfinity;
       })},
      {"e8m0-negatives-smallest",
       "Negative values give the smallest scale",
       {kUpward, kTowardZero},
       with_inputs(without_negatives)},
  };
}

bool encodes_unsigned(const Operation& operation) {
  const Format& format = operation.a.element;
  return operation.kind == Kind::kEncode && format.sign == Sign::kNone && !format.is_e8m0();
}

Variants unsigned_choices() {
  const std::initializer_list<const char*> operations = {"encode/f32/ue4m3/sat",
                                                         "encode/bf16/ue5m3/ovf"};
  return {
      {"unsigned-negatives-zero", "Negative values give 0 in a format without a sign", operations,
       with_inputs(without_negatives), encodes_unsigned},
      {"unsigned-negatives-nan", "Values below zero give NaN in a format without a sign",
       operations, with_inputs([](u32 value) { return value > kSignBit ? kQuietNan : value; }),
       [](const Operation& operation) {
         return encodes_unsigned(operation) && operation.a.element.nan_code != 0;
       }},
  };
}

Variants stochastic_choices() {
  constexpr const char* kE4m3 = "encode/f32/e4m3/sat:round=stochastic";
  constexpr const char* kE2m1 = "scaled-encode/bf16/e2m1/sat:round=stochastic";
  return {
      {"stochastic-few-bits",
       "Uses 4 random bits undeclared, or as few as it declares",
       {kE4m3, "encode/f32/e5m2/ovf:round=stochastic:random-bits=1",
        "encode/f16/int8/sat:round=stochastic:random-bits=8"},
       with_encoder([](Encoder& encoder) {
         if (encoder.random_bits == 32) encoder.random_bits = 4;
       })},
      {"stochastic-low-bits",
       "Takes its random bits from the bottom of the word",
       {kE4m3, kE2m1},
       with_random([](const Batch& batch, size_t i) { return batch.random[i] << 24; })},
      {"stochastic-inverted",
       "Rounds away from zero for small random words, not large",
       {kE4m3},
       with_random([](const Batch& batch, size_t i) { return ~batch.random[i]; })},
      {"stochastic-shared-bits",
       "32 lanes use the same random word",
       {kE4m3, kE2m1},
       with_random([](const Batch& batch, size_t i) { return batch.random[i / 32 * 32]; })},
      {"stochastic-self-seeded",
       "Draws its own random bits",
       {"encode/f32/e4m3/sat:round=stochastic:random=own",
        "scaled-encode/f32/e2m1/sat:round=stochastic:random=own"},
       unchanged()},
  };
}

}  // namespace

Variants element_choices() {
  return joined(
      {special_value_choices(), e8m0_choices(), unsigned_choices(), stochastic_choices()});
}

}  // namespace reference
