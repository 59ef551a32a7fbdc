/* A target on the C interface alone: conversions to E5M2, as plain scalar code. */
#include <mxconform/adapter.h>

static uint8_t to_e5m2(uint32_t bits) {
  const uint32_t sign = bits >> 24 & 0x80;
  const uint32_t magnitude = bits & 0x7fffffff;
  if (magnitude > 0x7f800000) return sign | 0x7f;
  if (magnitude >= 0x47700000) return sign | 0x7c; /* 61,440 and up round to Inf */
  if (magnitude <= 0x37000000) return sign;        /* half of the smallest subnormal */
  const uint32_t exponent = magnitude >> 23;
  const uint32_t shift = exponent >= 113 ? 21 : 134 - exponent;
  const uint32_t scaled =
      exponent >= 113 ? magnitude - (112U << 23) : (magnitude & 0x7fffff) | 0x800000;
  return sign | (scaled + (1U << (shift - 1)) - 1 + (scaled >> shift & 1)) >> shift;
}

static const char* encode_f32(void* context, const mxconform_call* call) {
  (void)context;
  const uint32_t* values = call->inputs[0].data;
  uint8_t* codes = call->outputs[0].data;
  const size_t length = call->length;
  for (size_t i = 0; i < length; ++i) codes[i] = to_e5m2(values[i]);
  return NULL;
}

const mxconform_adapter* mxconform_entry(const mxconform_request* request) {
  (void)request;
  static const mxconform_operation kOperation = {.name = "encode/f32/e5m2/ovf", .run = encode_f32};
  static const mxconform_adapter kAdapter = {.abi_version = MXCONFORM_ABI_VERSION,
                                             .name = "bench-c",
                                             .version = "1",
                                             .operation_count = 1,
                                             .operations = &kOperation};
  return &kAdapter;
}
