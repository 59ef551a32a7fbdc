include("${PROJECT_SOURCE_DIR}/cmake/devices.cmake")
include("${PROJECT_SOURCE_DIR}/cmake/sdks.cmake")

set(summary "AMD's instructions and Composable Kernel's FP4 paths, on the GPU")
mxconform_install_as_source(hip "${summary}" -DMXCONFORM_ROCM=/opt/rocm)
mxconform_find_sdk(tools hip-tools)
mxconform_find_sdk(clang clang)
mxconform_find_sdk(rocm hip-host SUBFOLDER usr)
mxconform_find_sdk(ck ck SUBFOLDER include)
set(MXCONFORM_ROCM "" CACHE PATH "Your own ROCm: the folder with bin/hipcc and include/ck")
if(MXCONFORM_ROCM)
  mxconform_find_sdk(rocm hip-tools OWN_COPY MXCONFORM_ROCM HOLDS bin/hipcc)
  set(compiler "${rocm}/bin/hipcc")
  set(paths -isystem "${rocm}/include")
elseif(tools AND clang AND rocm AND ck)
  set(compiler "${clang}/bin/clang++-21")
  set(paths "--rocm-path=${rocm}" "--rocm-device-lib-path=${tools}/bitcode" "-B${tools}/bin"
    -isystem "${rocm}/include" -isystem "${ck}")
else()
  mxconform_list_target(hip SUMMARY "${summary}"
    MISSING "clang and the HIP headers are not installed; run make sdks")
  return()
endif()

set(hipcc "${compiler}" -std=c++20 -O2 -x hip --offload-arch=gfx942 --offload-arch=gfx950 ${paths}
  -fPIC -fvisibility=hidden -Wall -Wextra -Wno-missing-field-initializers)
mxconform_compile_for_device(objects COMMAND ${hipcc} SOURCES ck.hip cvt.hip mfma.hip adapter.hip)

add_library(hip-kernels MODULE ${objects})
target_link_libraries(hip-kernels PRIVATE device-tiles)
set_target_properties(hip-kernels PROPERTIES
  PREFIX "" LINKER_LANGUAGE CXX LIBRARY_OUTPUT_DIRECTORY "${MXCONFORM_TARGET_DIR}")
mxconform_add_target(hip SUMMARY "${summary}" SOURCES loader.cpp)
target_link_libraries(adapter-hip PRIVATE ${CMAKE_DL_LIBS})
add_dependencies(adapter-hip hip-kernels)

if(MXCONFORM_TESTS)
  add_library(hip-without-device SHARED runtime_without_device.cpp)
  set_target_properties(hip-without-device PROPERTIES OUTPUT_NAME amdhip64 SOVERSION 7
    CXX_VISIBILITY_PRESET default
    LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/hip-without-device")
  mxconform_add_route_list(hip OBJECTS ${objects} LIBRARIES hip-without-device)
endif()
