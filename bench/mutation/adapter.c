/* Offers one function of a generated source. That defines OPERATION, FUNCTION, SOURCE (the type of
 * the first parameter) and one TAKES_*, then includes this file. */
#include <signal.h>
#include <stdlib.h>
#include <sys/time.h>
#include <unistd.h>

#if defined(TAKES_TENSORS)
/* In CPU time, so that a busy machine makes no hangs. Tier full has much larger calls. */
#ifdef MUTANT
static const size_t kMicroseconds = 30000000;
#else
static const size_t kMicroseconds = 500000;
#endif
static void apply(const mxconform_call* call) {
  const size_t products = call->outputs[0].rows * call->outputs[0].columns * call->length;
  const size_t limit = kMicroseconds + (call->input_count > 2 ? products : 0);
  setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value = {limit / 1000000, limit % 1000000}},
            NULL);
  FUNCTION(call->inputs, call->outputs, call->length);
  setitimer(ITIMER_VIRTUAL, &(struct itimerval){0}, NULL);
}
#elif defined(TAKES_LIMITS)
static void apply(const mxconform_call* call) { FUNCTION(call->outputs[0].data); }
#else
#if defined(TAKES_SCALE)
#define CONVERT(value, i) FUNCTION(value, *(const uint8_t*)extra)
#elif defined(TAKES_RANDOM)
#define CONVERT(value, i) FUNCTION(value, ((const uint32_t*)extra)[i])
#else
#define CONVERT(value, i) FUNCTION(value)
#endif
__attribute__((flatten)) static void apply(const mxconform_call* call) {
  const SOURCE* values = call->inputs[0].data;
  const void* extra = call->inputs[1].data;
  __typeof__(CONVERT(0, 0))* results = call->outputs[0].data;
  const size_t length = call->length;
#pragma omp simd
  for (size_t i = 0; i < length; ++i) results[i] = CONVERT(values[i], i);
}
#endif

static const char* run(void* context, const mxconform_call* call) {
  apply(call);
  return NULL;
}

const mxconform_adapter* mxconform_entry(const mxconform_request* request) {
  static const mxconform_operation operation = {.name = OPERATION, .run = run};
  static const mxconform_adapter adapter = {.abi_version = MXCONFORM_ABI_VERSION,
                                            .name = "mutant",
                                            .version = "1",
                                            .operation_count = 1,
                                            .operations = &operation};
#ifndef MUTANT
  chosen_mutant = atoi(getenv("MUTANT"));
#endif
  /* So a hang is reported as an exit, which tells it from a crash. */
  signal(SIGVTALRM, _exit);
  return &adapter;
}
