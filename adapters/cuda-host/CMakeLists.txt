include("${PROJECT_SOURCE_DIR}/cmake/sdks.cmake")
set(summary "The CUDA Toolkit's FP8, FP6 and FP4 headers, on the CPU")
mxconform_install_as_source(cuda-host "${summary}" -DMXCONFORM_CUDA_INCLUDE=/usr/local/cuda/include)

mxconform_find_sdk(headers cuda-host SUBFOLDER include OWN_COPY MXCONFORM_CUDA_INCLUDE HOLDS cuda_fp4.h)
if(NOT headers)
  mxconform_list_target(cuda-host SUMMARY "${summary}"
    MISSING "the CUDA headers are not installed; run make sdks SDKS=cuda-host")
  return()
endif()

mxconform_add_target(cuda-host SUMMARY "${summary}" SOURCES cuda_host.cpp)
target_include_directories(adapter-cuda-host SYSTEM PRIVATE "${headers}")
