// The main loop of a worker process.
#pragma once

#include <mxconform/adapter.h>

namespace mxconform {

// Each returns the process's exit status.
int serve(const mxconform_adapter* (*entry)(const mxconform_request*));
int serve_shared_library(const char* path);

}  // namespace mxconform
