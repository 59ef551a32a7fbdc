include("${PROJECT_SOURCE_DIR}/cmake/hip_host.cmake")

# hip_fp4.h and hip_fp6.h define the same names, so they cannot share a source file.
mxconform_add_hip_host_target(hip-host SUMMARY "HIP's FP8, FP6 and FP4 headers, on the CPU"
  SOURCES fp8_and_fp4.hip fp6.hip)
