include("${PROJECT_SOURCE_DIR}/cmake/hip_host.cmake")
set(summary "HIP's FP8, FP6 and FP4 headers, on the CPU")
mxconform_install_as_source(hip-host "${summary}" -DMXCONFORM_HIP_ROOT=/opt/rocm
  -DMXCONFORM_HIP_COMPILER=/opt/rocm/llvm/bin/clang)

# hip_fp4.h and hip_fp6.h define the same names, so they cannot share a source file.
mxconform_add_hip_host_target(hip-host SUMMARY "${summary}" SOURCES fp8_and_fp4.hip fp6.hip)
