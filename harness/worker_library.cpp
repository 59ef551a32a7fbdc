// Lets a process in another language be a worker: it passes its own mxconform_entry.
#include "harness/serve.hpp"

extern "C" __attribute__((visibility("default"))) int mxconform_serve(
    const mxconform_adapter* (*entry)(const mxconform_request*)) {
  return mxconform::serve(entry);
}
