// Lets a process in another language be a worker: it passes its own mxconform_entry.
#include "harness/workers/loaded_code.hpp"
#include "harness/workers/serve.hpp"

extern "C" __attribute__((visibility("default"))) int mxconform_serve(
    const mxconform_adapter* (*entry)(const mxconform_request*)) {
  return mxconform::serve(entry);
}

// See CodeFile.
extern "C" __attribute__((visibility("default"))) void mxconform_note_code(const char* name,
                                                                           const char* path,
                                                                           const char* build) {
  mxconform::note_code({name, path, build});
}
