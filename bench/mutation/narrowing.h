/* What a mutant passes a value through, where C has no such type. */
#ifndef MXCONFORM_BENCH_MUTATION_NARROWING_H
#define MXCONFORM_BENCH_MUTATION_NARROWING_H

#include "subject.h"

/* To nearest, ties to even, in the range of float. */
static inline float rounded(float value, int fraction_bits) {
  const uint32_t step = 1u << (23 - fraction_bits);
  const uint32_t bits = bits_of(value);
  return value != value ? value : float_of((bits + step / 2 - ((bits & step) == 0)) & -step);
}

static inline int64_t wrapped(int64_t value, int bits) {
  return (int64_t)((uint64_t)value << (64 - bits)) >> (64 - bits);
}

static inline int64_t saturated(int64_t value, int bits) {
  const int64_t largest = ((int64_t)1 << (bits - 1)) - 1;
  return value > largest ? largest : value < ~largest ? ~largest : value;
}

#endif
