// For tests: a HIP runtime that lets the kernels load, and finds no device.
extern "C" {

void** __hipRegisterFatBinary() {
  static void* handle = nullptr;
  return &handle;
}
void __hipRegisterFunction() {}
void __hipRegisterVar() {}
void __hipUnregisterFatBinary() {}

const char* hipGetErrorString() { return "the test runtime has no device"; }

#define MXCONFORM_NO_DEVICE(name) \
  int name() { return 100; }
MXCONFORM_NO_DEVICE(__hipPopCallConfiguration)
MXCONFORM_NO_DEVICE(hipDeviceSynchronize)
MXCONFORM_NO_DEVICE(hipDriverGetVersion)
MXCONFORM_NO_DEVICE(hipFree)
MXCONFORM_NO_DEVICE(hipGetDeviceCount)
MXCONFORM_NO_DEVICE(hipGetDevicePropertiesR0600)
MXCONFORM_NO_DEVICE(hipGetLastError)
MXCONFORM_NO_DEVICE(hipLaunchKernel)
MXCONFORM_NO_DEVICE(hipMalloc)
MXCONFORM_NO_DEVICE(hipMemcpy)
MXCONFORM_NO_DEVICE(hipMemset)
MXCONFORM_NO_DEVICE(hipRuntimeGetVersion)
MXCONFORM_NO_DEVICE(hipSetDevice)
}
