include("${PROJECT_SOURCE_DIR}/cmake/python.cmake")
mxconform_add_python_target(torchao SUMMARY "torchao's MX and NVFP4 tensors: every scale mode, swizzled scales, emulated GEMM")
