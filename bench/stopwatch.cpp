// Stands in for the adapter STOPWATCH_ADAPTER, and at exit writes the CPU seconds that it took, in
// loading and in its calls, to STOPWATCH_FILE.
#include <dlfcn.h>
#include <mxconform/adapter.h>

#include <cstdlib>
#include <ctime>
#include <fstream>
#include <vector>

namespace {

double cpu_seconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

struct Stopwatch {
  double seconds = 0;

  ~Stopwatch() { std::ofstream(std::getenv("STOPWATCH_FILE")) << seconds; }

  // The first two readings tell what one costs.
  template <class Action>
  auto time(Action action) {
    const double before = cpu_seconds();
    const double start = cpu_seconds();
    const auto result = action();
    seconds += cpu_seconds() - start - (start - before);
    return result;
  }
} stopwatch;

const char* timed_run(void* context, const mxconform_call* call) {
  const auto& operation = *static_cast<const mxconform_operation*>(context);
  return stopwatch.time([&] { return operation.run(operation.context, call); });
}

std::size_t scale_offset(void* context, std::size_t row, std::size_t block, std::size_t rows,
                         std::size_t blocks) {
  const auto& operation = *static_cast<const mxconform_operation*>(context);
  return operation.scale_offset(operation.context, row, block, rows, blocks);
}

}  // namespace

const mxconform_adapter* mxconform_entry(const mxconform_request* request) {
  const mxconform_adapter* real = stopwatch.time([&]() -> const mxconform_adapter* {
    void* library = dlopen(std::getenv("STOPWATCH_ADAPTER"), RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) return nullptr;
    return reinterpret_cast<decltype(&mxconform_entry)>(dlsym(library, "mxconform_entry"))(request);
  });
  if (real == nullptr) return nullptr;

  static std::vector operations(real->operations, real->operations + real->operation_count);
  for (std::size_t i = 0; i < operations.size(); ++i) {
    operations[i].context = const_cast<mxconform_operation*>(&real->operations[i]);
    operations[i].run = timed_run;
    operations[i].sweep = nullptr;  // only devices have one
    if (operations[i].scale_offset != nullptr) operations[i].scale_offset = scale_offset;
  }
  static mxconform_adapter adapter = *real;
  adapter.operations = operations.data();
  return &adapter;
}
