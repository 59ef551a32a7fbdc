/* The C interface between mxconform and an implementation under test.
 * docs/adapters.md lists the operands of each kind of operation. */
#ifndef MXCONFORM_ADAPTER_H
#define MXCONFORM_ADAPTER_H

/* NOLINTBEGIN(modernize-*,readability-identifier-naming,performance-enum-size): this is C. */
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define MXCONFORM_ABI_VERSION 1
/* The `abi_version` of a request that has `formats`. An adapter's own does not change with it. */
#define MXCONFORM_REQUEST_WITH_FORMATS 2
#define MXCONFORM_MAX_OPERANDS 8

/* Codes travel as U8, f16 and bf16 (a scale too) as their bits in U16, random words as U32. */
enum { MXCONFORM_U8, MXCONFORM_U16, MXCONFORM_U32, MXCONFORM_F32, MXCONFORM_F64 };

/* Item (r, c) is data[r * row_stride + c * column_stride]; strides count items, not bytes. */
typedef struct mxconform_tensor {
  void* data;
  size_t rows;
  size_t columns;
  size_t row_stride;
  size_t column_stride;
  uint32_t type;
  /* The allocation round `data`, padding and guard bytes included. An adapter that moves operands
   * to a device copies all of it both ways, so that a stray access there is seen too. */
  void* storage;
  size_t storage_bytes;
} mxconform_tensor;

typedef struct mxconform_call {
  /* Values in the batch; for a tensor operation, elements along the axis of the blocks. */
  size_t length;
  size_t input_count;
  size_t output_count;
  mxconform_tensor inputs[MXCONFORM_MAX_OPERANDS];
  mxconform_tensor outputs[MXCONFORM_MAX_OPERANDS];
} mxconform_call;

/* The one output of `limits`, as 16 doubles. It arrives all NaN: set what the library publishes. */
typedef struct mxconform_limits {
  double bits;
  double exponent_bits;
  double mantissa_bits;
  double bias;
  double emax; /* floor(log2(largest)); C's max_exponent is one more */
  double emin; /* log2(smallest_normal); C's min_exponent is one more */
  double largest;
  double lowest;
  double smallest_normal;
  double smallest_subnormal;
  double epsilon;
  double largest_code;
  double nan_code;
  double infinity_code;
  double has_nan;
  double has_infinity;
} mxconform_limits;

/* From `input` on, until the next step, the conversion gives `output`. */
typedef struct mxconform_step {
  uint32_t input;
  uint32_t output;
} mxconform_step;

/* Convert the bit patterns first..last, and report only where the output changes. */
typedef struct mxconform_sweep {
  uint32_t first;
  uint32_t last;
  uint32_t scale; /* scaled-encode: the scale code, or the float's bits */
  size_t capacity;
  /* Filled by the adapter, in any order. The first input is always a step, and a step that
   * repeats the output before it is harmless. A count above `capacity` means "too many": the
   * range is then asked for through `run`. */
  mxconform_step* steps;
  size_t step_count;
  uint64_t converted; /* counted as they were converted, not computed from the range */
} mxconform_sweep;

/* Zero means no restriction. */
typedef struct mxconform_extent {
  size_t multiple;
  size_t most;
} mxconform_extent;

/* The tensors that an operation accepts. Cases are fitted to them. */
typedef struct mxconform_shapes {
  mxconform_extent rows;    /* across the blocks; M of a GEMM */
  mxconform_extent length;  /* along the blocks; K of a dot product or GEMM */
  mxconform_extent columns; /* N of a GEMM */
  size_t alignment;         /* bytes, of every pointer and row stride */
  uint32_t contiguous;      /* 1: no strides, so the alignment is of pointers alone */
} mxconform_shapes;

typedef struct mxconform_operation {
  const char* name;
  /* Why this build or device lacks the operation, or NULL. */
  const char* not_offered;
  /* "hardware", "software" or "simulation" where the adapter knows what executes, or NULL. */
  const char* engine;
  /* The callable's types, such as "value f32 -> u8", to be checked against `name`; or NULL. */
  const char* signature;
  /* Values that a call should get in long sweeps; 0 for the default, which suits a CPU's cache. */
  size_t batch;
  mxconform_shapes shapes;
  void* context;
  /* Both return NULL, or an error message that stays valid until the next call. */
  const char* (*run)(void* context, const mxconform_call* call);
  const char* (*sweep)(void* context, mxconform_sweep* sweep); /* optional */
  /* For `:scales=own`: the item that holds the scale of a row's block, among `rows` x `blocks`
   * scales. Under tiles, `row` and `rows` count rows of tiles. */
  size_t (*scale_offset)(void* context, size_t row, size_t block, size_t rows, size_t blocks);
} mxconform_operation;

typedef struct mxconform_pair {
  const char* key;
  const char* value;
} mxconform_pair;

typedef struct mxconform_adapter {
  uint32_t abi_version;
  const char* name;
  const char* version;
  /* Why nothing can run here and what to do about it, or NULL. */
  const char* unavailable;
  /* Devices on this machine, each of which gets at most one worker; 0 for code on the CPU. */
  uint32_t device_count;
  size_t operation_count;
  const mxconform_operation* operations;
  /* Recorded in the result: device, driver, compiler. */
  size_t fact_count;
  const mxconform_pair* facts;
  /* For a family of targets such as `faulty`: each member's name and summary. */
  size_t variant_count;
  const mxconform_pair* variants;
} mxconform_adapter;

enum { MXCONFORM_SIGN_MAGNITUDE, MXCONFORM_UNSIGNED, MXCONFORM_TWOS_COMPLEMENT };

/* A format from the user's `--formats` file. A code is the sign bit, unless it is unsigned, the
 * exponent and the mantissa: 3 to 8 bits in all. Exponent field 0 is subnormal. */
typedef struct mxconform_format {
  const char* name;
  int32_t exponent_bits;
  int32_t mantissa_bits;
  int32_t bias;
  uint32_t sign;           /* two's complement has one exponent bit, bias 1 and no specials */
  uint32_t nan_magnitudes; /* so many of the top magnitudes are NaN */
  uint32_t has_infinity;   /* the magnitude just below those is Inf */
  uint32_t minus_zero_is_nan;
} mxconform_format;

typedef struct mxconform_request {
  uint32_t abi_version;
  uint32_t device;
  const char* variant; /* what follows the colon in `faulty:ties-away`, or "" */
  /* Operations that the user named in full, for an adapter that can offer more than it lists. */
  size_t wanted_count;
  const char* const* wanted;
  /* The request ends here unless `abi_version` is MXCONFORM_REQUEST_WITH_FORMATS or more. */
  size_t format_count;
  const mxconform_format* formats;
} mxconform_request;

/* Called once in each worker process, and never from two threads. The result must stay valid. */
__attribute__((visibility("default"))) const mxconform_adapter* mxconform_entry(
    const mxconform_request* request);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,readability-identifier-naming,performance-enum-size) */

#endif
