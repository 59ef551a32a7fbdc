include("${PROJECT_SOURCE_DIR}/cmake/hip_host.cmake")
set(summary "Composable Kernel's FP4, FP6 and E8M0 types, ck_tile and ck, on the CPU")
mxconform_install_as_source(ck "${summary}" -DMXCONFORM_HIP_ROOT=/opt/rocm
  -DMXCONFORM_HIP_COMPILER=/opt/rocm/llvm/bin/clang -DMXCONFORM_CK_INCLUDE=/opt/rocm/include)

mxconform_find_sdk(headers ck SUBFOLDER include OWN_COPY MXCONFORM_CK_INCLUDE
  HOLDS ck_tile/core/numeric/pk_fp4.hpp)
if(NOT headers)
  mxconform_list_target(ck SUMMARY "${summary}"
    MISSING "Composable Kernel's headers are not installed; run make sdks SDKS=ck")
  return()
endif()

# The headers carry no version.
if(MXCONFORM_CK_INCLUDE)
  set(version "own copy")
else()
  file(READ "${PROJECT_SOURCE_DIR}/scripts/sdks/ck.sh" recipe)
  string(REGEX MATCH "amd-aiter==[^ \n]+" pin "${recipe}")
  string(REPLACE "==" " " version "from ${pin}")
endif()

# A checkout has no ck/config.h until it is configured; the conversions need nothing from it.
file(GENERATE OUTPUT unconfigured/ck/config.h CONTENT "")
mxconform_add_hip_host_target(ck SUMMARY "${summary}" SOURCES ck_tile.hip ck.hip
  OPTIONS -Wno-psabi -isystem "${headers}" -idirafter "${CMAKE_CURRENT_BINARY_DIR}/unconfigured"
    "-DMXCONFORM_CK_VERSION=\"${version}\"")
