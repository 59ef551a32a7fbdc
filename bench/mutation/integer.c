// MX by shifts, masks and integer comparisons. A function under an `@` line is a subject, and a
// fixed-point adder says how many bits it needs.
#include "subject.h"

static uint32_t shift_to_even(uint32_t value, uint32_t shift) {
  uint32_t half = 1u << (shift - 1);
  uint32_t odd = (value >> shift) & 1;
  return (value + half - 1 + odd) >> shift;
}

// @ encode/f32/e4m3/sat
static uint8_t f32_to_e4m3(float value) {
  uint32_t sign = (bits_of(value) >> 24) & 0x80;
  uint32_t magnitude = bits_of(value) & 0x7fffffff;
  if (magnitude > 0x7f800000) return sign | 0x7f;
  if (magnitude > 0x43e80000) return sign | 0x7e;
  uint32_t exponent = magnitude >> 23;
  if (exponent < 117) return sign;
  if (exponent < 121)
    return sign | shift_to_even((magnitude & 0x7fffff) | 0x800000, 141 - exponent);
  return sign | shift_to_even(magnitude - (120u << 23), 20);
}

// @ encode/f32/e5m2/ovf
static uint8_t f32_to_e5m2(float value) {
  uint32_t bits = bits_of(value);
  uint32_t sign = (bits >> 31) << 7;
  int32_t exponent = (int32_t)((bits >> 23) & 0xff) - 127;
  uint32_t mantissa = bits & 0x7fffff;
  if (exponent == 128 && mantissa != 0) return sign | 0x7e;
  if (exponent > 15) return sign | 0x7c;
  if (exponent < -17) return sign;
  uint32_t shift = exponent < -14 ? 7 - exponent : 21;
  uint32_t significand = mantissa | (1u << 23);
  uint32_t code = significand >> shift;
  uint32_t guard = (significand >> (shift - 1)) & 1;
  uint32_t sticky = (significand & ((1u << (shift - 1)) - 1)) != 0;
  code += guard & (sticky | code);
  if (exponent >= -14) code += (exponent + 14) << 2;
  return sign | code;
}

// @ encode/f32/e2m1/sat
static uint8_t f32_to_e2m1(float value) {
  uint32_t sign = (bits_of(value) >> 28) & 8;
  uint32_t magnitude = bits_of(value) & 0x7fffffff;
  if (magnitude > 0x40a00000) return sign | 7;
  if (magnitude <= 0x3e800000) return sign;
  if (magnitude < 0x3f400000) return sign | 1;
  if (magnitude < 0x3f800000) return sign | 2;
  return sign | ((magnitude - 0x3f000000 + 0x1fffff + ((magnitude >> 22) & 1)) >> 22);
}

// @ encode/f32/e3m2/sat:round=toward-zero
static uint8_t f32_to_e3m2_truncated(float value) {
  uint32_t sign = (bits_of(value) >> 26) & 0x20;
  uint32_t magnitude = bits_of(value) & 0x7fffffff;
  uint32_t exponent = magnitude >> 23;
  if (exponent > 131) return sign | 0x1f;
  if (exponent < 123) return sign;
  if (exponent < 125) return sign | ((4 | ((magnitude >> 21) & 3)) >> (125 - exponent));
  return sign | ((magnitude >> 21) - (124 << 2));
}

// @ encode/f32/int8/sat
static uint8_t f32_to_int8(float value) {
  uint32_t magnitude = bits_of(value) & 0x7fffffff;
  uint32_t exponent = magnitude >> 23;
  if (exponent < 120) return 0;
  uint32_t steps =
      exponent > 127 ? 127 : shift_to_even((magnitude & 0x7fffff) | 0x800000, 144 - exponent);
  if (steps > 127) steps = 127;
  return bits_of(value) >> 31 ? -steps : steps;
}

// @ encode/f32/e8m0/sat:round=upward
static uint8_t f32_to_e8m0_upward(float value) {
  uint32_t magnitude = bits_of(value) & 0x7fffffff;
  uint32_t code = (magnitude + 0x7fffff) >> 23;
  if (magnitude <= 0x400000) code = 0;
  if (code > 254) code = 254;
  return code | (magnitude > 0x7f800000);
}

// @ encode/f32/e4m3/ovf:round=stochastic:random-bits=16
static uint8_t f32_to_e4m3_stochastic(float value, uint32_t random) {
  uint32_t sign = (bits_of(value) >> 24) & 0x80;
  uint32_t magnitude = bits_of(value) & 0x7fffffff;
  uint32_t exponent = magnitude >> 23;
  if (exponent < 98) return sign;
  uint32_t fixed = exponent < 121 ? ((magnitude & 0x7fffff) | 0x800000) >> (121 - exponent)
                                  : magnitude - (120u << 23);
  uint32_t code = (fixed + (random & 0xfffff)) >> 20;
  return sign | (code > 0x7e ? 0x7f : code);
}

// @ encode/f64/e2m3/sat
static uint8_t f64_to_e2m3(double value) {
  uint64_t bits = bits_of_double(value);
  uint32_t sign = (bits >> 58) & 0x20;
  uint32_t high = ((bits >> 32) & 0x7fffffff) | ((bits & 0xffffffff) != 0);
  uint32_t exponent = high >> 20;
  if (high >= 0x401e0000) return sign | 0x1f;
  if (exponent < 1019) return sign;
  if (exponent < 1023) return sign | shift_to_even((high & 0xfffff) | 0x100000, 1040 - exponent);
  return sign | shift_to_even(high - (1022u << 20), 17);
}

// @ encode/f16/e5m2/sat
static uint8_t f16_to_e5m2(uint16_t bits) {
  uint32_t sign = (bits >> 8) & 0x80;
  uint32_t magnitude = bits & 0x7fff;
  if (magnitude > 0x7c00) return sign | 0x7f;
  return sign | (magnitude > 0x7b00 ? 0x7b : shift_to_even(magnitude, 8));
}

// @ decode/e4m3/f32
static float e4m3_to_f32(uint8_t code) {
  uint32_t sign = (uint32_t)(code & 0x80) << 24;
  uint32_t magnitude = code & 0x7f;
  if (magnitude == 0x7f) return float_of(0x7fc00000);
  if (magnitude < 8) return float_of(sign | bits_of(magnitude * 0x1p-9f));
  return float_of(sign | ((magnitude << 20) + (120u << 23)));
}

static float e8m0_to_f32(uint8_t code) {
  if (code == 0xff) return float_of(0x7fc00000);
  return float_of(code == 0 ? 0x400000 : (uint32_t)code << 23);
}

// @ limits/e5m2
static void e5m2_limits(mxconform_limits* limits) {
  limits->bits = 8;
  limits->bias = 15;
  limits->emax = 15;
  limits->emin = -14;
  limits->largest = 7 << 13;
  limits->smallest_subnormal = 0x1p-16;
  limits->infinity_code = 0x7c;
  limits->nan_code = 0x7e;
}

// @ scaled-encode/f32/e2m1/sat
static uint8_t f32_to_e2m1_scaled(float value, uint8_t scale) {
  return f32_to_e2m1(value / e8m0_to_f32(scale));
}

// @ pack/e2m3
static void pack_fp6(const mxconform_tensor* in, const mxconform_tensor* out, size_t length) {
  for (size_t row = 0; row < in[0].rows; ++row) {
    uint32_t pending = 0;
    uint32_t count = 0;
    size_t written = 0;
    for (size_t i = 0; i < length; ++i) {
      pending |= (U8(in[0], row, i) & 0x3f) << count;
      count += 6;
      if (count < 8) continue;
      U8(out[0], row, written++) = pending;
      pending = pending >> 8;
      count -= 8;
    }
    if (count > 0) U8(out[0], row, written) = pending;
  }
}

static uint32_t nibble(mxconform_tensor codes, size_t row, size_t i) {
  return (U8(codes, row, i / 2) >> (i % 2 * 4)) & 0xf;
}

// @ unpack/e2m1
static void unpack_fp4(const mxconform_tensor* in, const mxconform_tensor* out, size_t length) {
  for (size_t row = 0; row < in[0].rows; ++row) {
    for (size_t i = 0; i < length; ++i) U8(out[0], row, i) = nibble(in[0], row, i);
  }
}

static uint16_t f32_to_bf16(float value) {
  if ((bits_of(value) & 0x7fffffff) > 0x7f800000) return 0x7fc0;
  return shift_to_even(bits_of(value), 16);
}

// @ quantize/f32/e4m3/floor
static void quantize_e4m3(const mxconform_tensor* in, const mxconform_tensor* out, size_t length) {
  for (size_t row = 0; row < in[0].rows; ++row) {
    for (size_t first = 0; first < length; first += 32) {
      size_t end = first + 32 < length ? first + 32 : length;
      uint32_t amax = 0;
      for (size_t i = first; i < end; ++i) {
        uint32_t magnitude = bits_of(F32(in[0], row, i)) & 0x7fffffff;
        if (magnitude > amax) amax = magnitude;
      }
      uint32_t exponent = amax >> 23;
      uint32_t scale = exponent > 8 ? exponent - 8 : 0;
      U8(out[0], row, first / 32) = exponent == 0xff ? 0xff : scale;
      float inverse = float_of((254 - scale) << 23);
      for (size_t i = first; i < end; ++i)
        U8(out[1], row, i) = f32_to_e4m3(F32(in[0], row, i) * inverse);
    }
  }
}

static void put_nibble(mxconform_tensor codes, size_t row, size_t i, uint32_t code) {
  U8(codes, row, i / 2) = i & 1 ? U8(codes, row, i / 2) | (code << 4) : code;
}

// @ quantize/bf16/e2m1/rceil:pack=low-first
static void quantize_e2m1(const mxconform_tensor* in, const mxconform_tensor* out, size_t length) {
  for (size_t row = 0; row < in[0].rows; ++row) {
    for (size_t block = 0; block < (length + 31) / 32; ++block) {
      size_t first = block * 32;
      size_t count = length - first < 32 ? length - first : 32;
      uint32_t amax = 0;
      for (size_t i = 0; i < count; ++i) {
        uint32_t magnitude = U16(in[0], row, first + i) & 0x7fff;
        amax = magnitude > amax ? magnitude : amax;
      }
      int32_t scale = (int32_t)(amax >> 7) - 2 + ((amax & 0x7f) > 0x40);
      if (scale < 0) scale = 0;
      U8(out[0], row, block) = amax >= 0x7f80 ? 0xff : scale;
      for (size_t i = 0; i < count; ++i) {
        float value = float_of((uint32_t)U16(in[0], row, first + i) << 16);
        put_nibble(out[1], row, first + i, f32_to_e2m1(value * float_of((254 - scale) << 23)));
      }
    }
  }
}

// @ affine/f32/uint8
static void affine_uint8(const mxconform_tensor* in, const mxconform_tensor* out, size_t length) {
  for (size_t row = 0; row < in[0].rows; ++row) {
    for (size_t i = 0; i < length; ++i) {
      uint32_t bits = bits_of(F32(in[0], row, i) * F32(in[1], row, 0) + F32(in[2], row, 0));
      uint32_t exponent = bits >> 23;
      uint32_t whole = 0;
      if (exponent >= 126 && exponent < 135)
        whole = shift_to_even((bits & 0x7fffff) | 0x800000, 150 - exponent);
      if (whole > 255 || (exponent >= 135 && exponent < 256)) whole = 255;
      U8(out[0], row, i) = whole;
    }
  }
}

static float e5m2_to_f32(uint8_t code) {
  uint32_t sign = (uint32_t)(code & 0x80) << 24;
  uint32_t magnitude = code & 0x7f;
  if (magnitude >= 0x7c) return float_of(sign | 0x7f800000 | ((magnitude & 3) << 21));
  if (magnitude < 4) return float_of(sign | bits_of(magnitude * 0x1p-16f));
  return float_of(sign | ((magnitude << 21) + (112u << 23)));
}

// @ dot/e4m3/e5m2/f32:accumulate=f32
static void dot_fp8(const mxconform_tensor* in, const mxconform_tensor* out, size_t length) {
  for (size_t row = 0; row < in[1].rows; ++row) {
    float total = 0;
    for (size_t first = 0; first < length; first += 32) {
      float sum = 0;
      for (size_t i = first; i < first + 32 && i < length; ++i)
        sum += e4m3_to_f32(U8(in[1], row, i)) * e5m2_to_f32(U8(in[3], row, i));
      double scale =
          (double)e8m0_to_f32(U8(in[0], row, first / 32)) * e8m0_to_f32(U8(in[2], row, first / 32));
      total += sum * scale;
    }
    F32(out[0], row, 0) = total;
  }
}

// In steps of 2^-9.
static int32_t e4m3_in_steps(uint32_t code) {
  uint32_t exponent = (code >> 3) & 15;
  int32_t steps = exponent == 0 ? code & 7 : (8 | (code & 7)) << (exponent - 1);
  return code & 0x80 ? -steps : steps;
}

// @ dot/e4m3/e4m3/f32
static void dot_fixed(const mxconform_tensor* in, const mxconform_tensor* out, size_t length) {
  for (size_t row = 0; row < in[1].rows; ++row) {
    float total = 0;
    for (size_t first = 0; first < length; first += 32) {
      int64_t steps = 0;  // needs 42 bits
      for (size_t i = first; i < first + 32 && i < length; ++i) {
        uint32_t a = U8(in[1], row, i);
        uint32_t b = U8(in[3], row, i);
        if ((a & 0x7f) == 0x7f || (b & 0x7f) == 0x7f) total = NAN;
        steps += (int64_t)e4m3_in_steps(a) * e4m3_in_steps(b);
      }
      double sum = steps * 0x1p-18;
      total +=
          sum * e8m0_to_f32(U8(in[0], row, first / 32)) * e8m0_to_f32(U8(in[2], row, first / 32));
    }
    F32(out[0], row, 0) = total;
  }
}

static int32_t e2m1_in_halves(uint32_t code) {
  int32_t halves = (0xc8643210 >> ((code & 7) * 4)) & 0xf;
  return code & 8 ? -halves : halves;
}

static uint32_t tiled_scale(mxconform_tensor scales, size_t row, size_t block, size_t blocks) {
  size_t tile = (row >> 7) * ((blocks + 3) >> 2) + (block >> 2);
  return U8(scales, tile * 512 + (row & 31) * 16 + ((row >> 5) & 3) * 4 + (block & 3), 0);
}

// @ dequantize/e4m3/bf16:scales=cublas
static void dequantize_e4m3(const mxconform_tensor* in, const mxconform_tensor* out,
                            size_t length) {
  for (size_t row = 0; row < in[1].rows; ++row) {
    for (size_t i = 0; i < length; ++i) {
      float scale = e8m0_to_f32(tiled_scale(in[0], row, i >> 5, (length + 31) >> 5));
      U16(out[0], row, i) = f32_to_bf16(scale * e4m3_to_f32(U8(in[1], row, i)));
    }
  }
}

// @ gemm/e2m1/e2m1/bf16:addend=f32:a-pack=low-first:b-pack=low-first:a-scales=cublas:accumulate=f32
static void gemm_fp4(const mxconform_tensor* in, const mxconform_tensor* out, size_t length) {
  size_t blocks = (length + 31) >> 5;
  for (size_t m = 0; m < out[0].rows; ++m) {
    for (size_t n = 0; n < out[0].columns; ++n) {
      double total = F32(in[4], m, n);
      for (size_t block = 0; block < blocks; ++block) {
        int32_t quarters = 0;  // needs 14 bits
        for (size_t k = block << 5; k < (block + 1) << 5 && k < length; ++k)
          quarters += e2m1_in_halves(nibble(in[1], m, k)) * e2m1_in_halves(nibble(in[3], n, k));
        uint64_t a_scale = tiled_scale(in[0], m, block, blocks);
        uint64_t b_scale = U8(in[2], n, block);
        if (a_scale == 0xff || b_scale == 0xff) total = NAN;
        total += quarters * double_of((a_scale + b_scale + 767) << 52);
      }
      U16(out[0], m, n) = f32_to_bf16(total);
    }
  }
}
