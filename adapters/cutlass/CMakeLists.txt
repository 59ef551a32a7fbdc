include("${PROJECT_SOURCE_DIR}/cmake/sdks.cmake")
set(summary "CUTLASS's FP8, FP6, FP4 and E8M0 types, on the CPU")
mxconform_install_as_source(cutlass "${summary}" -DMXCONFORM_CUDA_INCLUDE=/usr/local/cuda/include
  -DMXCONFORM_CUTLASS_INCLUDE=$HOME/cutlass/include)

mxconform_find_sdk(headers cutlass SUBFOLDER include OWN_COPY MXCONFORM_CUTLASS_INCLUDE
  HOLDS cutlass/float_subbyte.h)
mxconform_find_sdk(cuda cuda-host SUBFOLDER include OWN_COPY MXCONFORM_CUDA_INCLUDE HOLDS cuda_fp4.h)
if(NOT headers OR NOT cuda)
  mxconform_list_target(cutlass SUMMARY "${summary}"
    MISSING "the CUTLASS or CUDA headers are not installed; run make sdks SDKS=cutlass")
  return()
endif()

mxconform_add_target(cutlass SUMMARY "${summary}" SOURCES cutlass.cpp)
target_include_directories(adapter-cutlass SYSTEM PRIVATE "${headers}" "${cuda}" "${cuda}/cccl")
# CUTLASS builds itself without strict aliasing, and its arrays read a masked word round each item.
target_compile_options(adapter-cutlass PRIVATE -fno-strict-aliasing -Wno-array-bounds)
