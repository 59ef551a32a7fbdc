/* What the implementations under mutation may use. Nothing here is mutated. */
#ifndef MXCONFORM_BENCH_MUTATION_SUBJECT_H
#define MXCONFORM_BENCH_MUTATION_SUBJECT_H

#include <math.h>
#include <mxconform/adapter.h>
#include <stdint.h>

#define ITEM(type, tensor, row, column) \
  ((type*)(tensor).data)[(row) * (tensor).row_stride + (column) * (tensor).column_stride]
#define U8(tensor, row, column) ITEM(uint8_t, tensor, row, column)
#define U16(tensor, row, column) ITEM(uint16_t, tensor, row, column)
#define F32(tensor, row, column) ITEM(float, tensor, row, column)

#define BIT_CAST(name, From, To)              \
  static inline To name(From from) {          \
    To to;                                    \
    __builtin_memcpy(&to, &from, sizeof(to)); \
    return to;                                \
  }
BIT_CAST(bits_of, float, uint32_t)
BIT_CAST(float_of, uint32_t, float)
BIT_CAST(bits_of_double, double, uint64_t)
BIT_CAST(double_of, uint64_t, double)

#endif
