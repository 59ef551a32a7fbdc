// MX by floating-point arithmetic, libm and tables. A function under an `@` line is a subject.
#include "subject.h"

static float at_most(float value, float limit) { return value < limit ? value : limit; }

// @ encode/f32/e4m3/ovf
static uint8_t to_e4m3(float value) {
  float size = at_most(fabsf(value), 480.0f);
  int32_t binade = (int32_t)(bits_of(size < 0.015625f ? 0.015625f : size) / 8388608) - 127;
  float step = float_of((binade + 124) * 8388608);
  int32_t code = (int32_t)rintf(size / step) + 8 * (binade + 6);
  return signbit(value) ? code + 128 : code;
}

// Adding a large power of two leaves the rounded count of steps in the sum's low bits.
// @ encode/f32/e5m2/sat
static uint8_t to_e5m2(float value) {
  float size = at_most(fabsf(value), 57344.0f);
  float power = float_of(bits_of(size) & 0x7f800000);
  if (power < 0x1p-14f) power = 0x1p-14f;
  float magic = power * 0x1p21f;
  int32_t code = bits_of(size + magic) - bits_of(magic) + (bits_of(power) >> 21) - 452;
  if (value != value) code = 127;
  return signbit(value) ? code + 128 : code;
}

// @ encode/f32/e2m1/sat
static uint8_t to_e2m1(float value) {
  float size = fabsf(value);
  int32_t code = (size > 0.25f) + (size >= 0.75f) + (size > 1.25f) + (size >= 1.75f) +
                 (size > 2.5f) + (size >= 3.5f) + (size > 5.0f);
  return signbit(value) ? code + 8 : code;
}

// @ encode/f32/e2m3/sat
static uint8_t to_e2m3(float value) {
  float size = at_most(fabsf(value), 7.5f);
  float code = size < 2.0f   ? rintf(size * 8.0f)
               : size < 4.0f ? rintf(size * 4.0f) + 8.0f
                             : rintf(size * 2.0f) + 16.0f;
  return (int32_t)code + (signbit(value) ? 32 : 0);
}

// @ encode/f32/int8/sat:round=downward
static uint8_t to_int8_downward(float value) {
  float steps = at_most(floorf(value * 64.0f), 127.0f);
  return (int32_t)(steps < -128.0f ? -128.0f : steps);
}

// @ encode/f32/e2m1/sat:round=stochastic:random-bits=16
static uint8_t to_e2m1_stochastic(float value, uint32_t random) {
  float size = at_most(fabsf(value), 6.0f);
  float step = size < 2.0f ? 0.5f : size < 4.0f ? 1.0f : 2.0f;
  float below = floorf(size / step);
  int32_t goes_up = size / step - below > (int32_t)(random >> 8) * 0x1p-24f;
  int32_t code = (int32_t)below + (size < 2.0f ? 0 : (int32_t)step * 2) + goes_up;
  return signbit(value) ? code + 8 : code;
}

static int32_t nearest_code(double size, int32_t mantissa_bits, int32_t emin, double largest) {
  if (!(size < largest)) size = largest;
  int32_t exponent = size == 0.0 ? emin : ilogb(size);
  if (exponent < emin) exponent = emin;
  return lrint(ldexp(size, mantissa_bits - exponent)) + ((exponent - emin) << mantissa_bits);
}

// @ encode/f64/e3m2/sat
static uint8_t double_to_e3m2(double value) {
  return nearest_code(fabs(value), 2, -2, 28.0) + (signbit(value) ? 32 : 0);
}

static float widened(uint16_t bf16) { return float_of(bf16 * 65536u); }

// @ encode/bf16/e8m0/sat:round=nearest
static uint8_t bf16_to_e8m0(uint16_t bits) {
  float size = fabsf(widened(bits));
  if (isnan(size)) return 255;
  if (size <= 0x1p-127f) return 0;
  if (size >= 0x1p127f) return 254;
  int32_t exponent = 0;
  float fraction = frexpf(size, &exponent);
  return exponent + (fraction < 0.75f ? 126 : 127);
}

// @ decode/e5m2/f32
static float from_e5m2(uint8_t code) {
  int32_t exponent = code / 4 % 32;
  int32_t mantissa = code % 4;
  float size =
      exponent == 0 ? ldexpf(mantissa, -16) : ldexpf(1.0f + mantissa / 4.0f, exponent - 15);
  if (exponent == 31) size = mantissa == 0 ? INFINITY : NAN;
  return code >= 128 ? -size : size;
}

// @ limits/e2m3
static void e2m3_limits(mxconform_limits* limits) {
  limits->mantissa_bits = 3.0;
  limits->epsilon = 0.125;
  limits->largest = (2.0 - limits->epsilon) * 4.0;
  limits->lowest = -limits->largest;
  limits->smallest_normal = 1.0;
  limits->has_nan = 0.0;
}

// @ scaled-encode/bf16/e4m3/sat
static uint8_t bf16_to_e4m3_scaled(uint16_t bits, uint8_t scale) {
  double quotient = ldexp(widened(bits), 127 - scale);
  if (isnan(quotient) || scale == 255) return 127;
  return nearest_code(fabs(quotient), 3, -6, 448.0) + (signbit(quotient) ? 128 : 0);
}

// @ pack/e2m1:pack=high-first
static void pack_fp4(const mxconform_tensor* in, const mxconform_tensor* out, size_t length) {
  for (size_t row = 0; row < in[0].rows; ++row) {
    for (size_t i = 0; i < length; i += 2) {
      int32_t second = i + 1 < length ? U8(in[0], row, i + 1) : 0;
      U8(out[0], row, i / 2) = U8(in[0], row, i) * 16 + second;
    }
  }
}

// @ unpack/e3m2
static void unpack_fp6(const mxconform_tensor* in, const mxconform_tensor* out, size_t length) {
  for (size_t row = 0; row < in[0].rows; ++row) {
    for (size_t i = 0; i < length; ++i) {
      size_t byte = i * 6 / 8;
      uint32_t window = U8(in[0], row, byte);
      if (i * 6 % 8 > 2) window += U8(in[0], row, byte + 1) * 256;
      U8(out[0], row, i) = (window >> (i * 6 % 8)) % 64;
    }
  }
}

static double scale_of(uint8_t code) { return code == 255 ? NAN : ldexp(1.0, code - 127); }

// @ dequantize/e2m1/f32:pack=split
static void dequantize_e2m1(const mxconform_tensor* in, const mxconform_tensor* out,
                            size_t length) {
  const float sizes[8] = {0.0f, 0.5f, 1.0f, 1.5f, 2.0f, 3.0f, 4.0f, 6.0f};
  for (size_t row = 0; row < in[1].rows; ++row) {
    for (size_t block = 0; block * 32 < length; ++block) {
      float scale = scale_of(U8(in[0], row, block));
      for (size_t j = 0; j < 32 && block * 32 + j < length; ++j) {
        uint8_t byte = U8(in[1], row, block * 16 + j % 16);
        int32_t code = j < 16 ? byte % 16 : byte / 16;
        F32(out[0], row, block * 32 + j) = (code < 8 ? scale : -scale) * sizes[code % 8];
      }
    }
  }
}

// NaN if the block holds Inf or NaN.
static float amax_of(mxconform_tensor values, size_t row, size_t first, size_t end) {
  float amax = 0.0f;
  for (size_t i = first; i < end; ++i) {
    if (!isfinite(F32(values, row, i))) return NAN;
    amax = fmaxf(amax, fabsf(F32(values, row, i)));
  }
  return amax;
}

// @ quantize/f32/e2m3/even
static void quantize_e2m3(const mxconform_tensor* in, const mxconform_tensor* out, size_t length) {
  for (size_t row = 0; row < in[0].rows; ++row) {
    for (size_t first = 0; first < length; first += 32) {
      size_t end = length - first > 32 ? first + 32 : length;
      float amax = amax_of(in[0], row, first, end);
      int32_t exponent = 0;
      float fraction = frexpf(amax, &exponent);
      exponent -= fraction >= 0.96875f ? 2 : 3;
      if (amax == 0.0f || exponent < -127) exponent = -127;
      U8(out[0], row, first / 32) = isnan(amax) ? 255 : exponent + 127;
      for (size_t i = first; i < end; ++i)
        U8(out[1], row, i) = to_e2m3(ldexpf(F32(in[0], row, i), -exponent));
    }
  }
}

// @ quantize/f32/int8/ceil:amax=f32
static void quantize_int8(const mxconform_tensor* in, const mxconform_tensor* out, size_t length) {
  for (size_t row = 0; row < in[0].rows; ++row) {
    for (size_t block = 0; block * 32 < length; ++block) {
      size_t end = block * 32 + 32 > length ? length : block * 32 + 32;
      float amax = amax_of(in[0], row, block * 32, end);
      float exponent = fminf(fmaxf(ceil(log2(amax)), -127.0f), 127.0f);
      U8(out[0], row, block) = isnan(amax) ? 255 : (int32_t)exponent + 127;
      F32(out[2], row, block) = amax;
      for (size_t i = block * 32; i < end; ++i) {
        float steps = rintf(F32(in[0], row, i) / exp2f(exponent) * 64.0f);
        U8(out[1], row, i) = (int32_t)fminf(fmaxf(steps, -127.0f), 127.0f);
      }
    }
  }
}

// @ affine/bf16/int8
static void affine_int8(const mxconform_tensor* in, const mxconform_tensor* out, size_t length) {
  for (size_t row = 0; row < in[0].rows; ++row) {
    float scale = F32(in[1], row, 0);
    for (size_t i = 0; i < length; ++i) {
      float whole = rintf(widened(U16(in[0], row, i)) * scale);
      U8(out[0], row, i) = (int32_t)fminf(fmaxf(whole, -128.0f), 127.0f);
    }
  }
}

static float from_e2m3(uint8_t code) {
  int32_t steps = code % 32;
  float size = steps < 16 ? steps * 0.125f : steps < 24 ? (steps - 8) * 0.25f : (steps - 16) * 0.5f;
  return code >= 32 ? -size : size;
}

// @ dot/int8/e2m3/f32:addend=f32
static void dot_int8(const mxconform_tensor* in, const mxconform_tensor* out, size_t length) {
  for (size_t row = 0; row < in[1].rows; ++row) {
    double total = F32(in[4], row, 0);
    for (size_t i = 0; i < length; ++i) {
      double a = (int8_t)U8(in[1], row, i) / 64.0 * scale_of(U8(in[0], row, i / 32));
      total += a * from_e2m3(U8(in[3], row, i)) * scale_of(U8(in[2], row, i / 32));
    }
    F32(out[0], row, 0) = total;
  }
}

// @ dot/e5m2/e2m3/f32
static void dot_blocks(const mxconform_tensor* in, const mxconform_tensor* out, size_t length) {
  for (size_t row = 0; row < in[1].rows; ++row) {
    float total = 0.0f;
    for (size_t block = 0; block * 32 < length; ++block) {
      float sum = 0.0f;
      for (size_t i = block * 32; i < block * 32 + 32 && i < length; ++i)
        sum += from_e5m2(U8(in[1], row, i)) * from_e2m3(U8(in[3], row, i));
      total += sum * scale_of(U8(in[0], row, block)) * scale_of(U8(in[2], row, block));
    }
    F32(out[0], row, 0) = total;
  }
}

// Four rows of B at a time.
// @ gemm/e5m2/bf16/f32:accumulate=f32
static void gemm_e5m2(const mxconform_tensor* in, const mxconform_tensor* out, size_t length) {
  for (size_t m = 0; m < out[0].rows; ++m) {
    for (size_t n = 0; n < out[0].columns; n += 4) {
      size_t width = out[0].columns - n < 4 ? out[0].columns - n : 4;
      float sums[4] = {0.0f, 0.0f, 0.0f, 0.0f};
      for (size_t k = 0; k < length; ++k) {
        double a = from_e5m2(U8(in[1], m, k)) * scale_of(U8(in[0], m, k / 32));
        for (size_t j = 0; j < width; ++j) sums[j] += a * widened(U16(in[2], n + j, k));
      }
      for (size_t j = 0; j < width; ++j) F32(out[0], m, n + j) = sums[j];
    }
  }
}
