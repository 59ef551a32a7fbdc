include("${PROJECT_SOURCE_DIR}/cmake/devices.cmake")
include("${PROJECT_SOURCE_DIR}/cmake/sdks.cmake")

set(summary "NVIDIA's instructions, intrinsics and cuBLASLt, on the GPU")
mxconform_install_as_source(cuda "${summary}" -DMXCONFORM_CUDA_TOOLKIT=/usr/local/cuda)
mxconform_find_sdk(toolkit nvcc OWN_COPY MXCONFORM_CUDA_TOOLKIT HOLDS bin/nvcc)
if(NOT toolkit)
  mxconform_list_target(cuda SUMMARY "${summary}" MISSING "nvcc is not installed; run make sdks")
  return()
endif()

set(MXCONFORM_CUDA_ARCHITECTURES 89 90a 100a 120a CACHE STRING "What the cuda target is built for")
# Plain -arch=sm_90a would also compile for sm_90, which lacks the instructions. No PTX is kept: the
# driver would compile it into code other than that whose disassembly was checked.
list(TRANSFORM MXCONFORM_CUDA_ARCHITECTURES REPLACE ".+" "-gencode=arch=compute_\\0,code=sm_\\0"
  OUTPUT_VARIABLE architectures)
set(nvcc "${toolkit}/bin/nvcc" -std=c++17 -O1 ${architectures} -isystem "${toolkit}/include"
  -Xcompiler=-fPIC,-fvisibility=hidden,-Wall,-Wextra,-Wno-missing-field-initializers)
set(runtime "${toolkit}/lib64/libcudart_static.a" ${CMAKE_DL_LIBS} pthread rt)

mxconform_compile_for_device(objects COMMAND ${nvcc}
  SOURCES intrinsics.cu cvt.cu mma.cu cublas.cu adapter.cu)
mxconform_add_target(cuda SUMMARY "${summary}" SOURCES ${objects})
set_target_properties(adapter-cuda PROPERTIES LINKER_LANGUAGE CXX)
target_link_libraries(adapter-cuda PRIVATE device-tiles ${runtime})
mxconform_add_route_list(cuda OBJECTS ${objects} LIBRARIES ${runtime})

if(MXCONFORM_TESTS)
  mxconform_compile_for_device(bench COMMAND ${nvcc}
    SOURCES "${PROJECT_SOURCE_DIR}/bench/device_sweep.cu")
  add_executable(bench-device ${bench} ${objects})
  target_link_libraries(bench-device PRIVATE device-tiles ${runtime})
  add_dependencies(bench-device adapter-cuda)
endif()
