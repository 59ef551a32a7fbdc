# Builds adapters from HIP source for the CPU alone: no GPU, ROCm runtime or device library.
include_guard(GLOBAL)
include("${CMAKE_CURRENT_LIST_DIR}/sdks.cmake")

set(MXCONFORM_HIP_COMPILER "" CACHE FILEPATH "Your own clang for HIP source")

# mxconform_add_hip_host_target(NAME SUMMARY text SOURCES file... [OPTIONS flag...])
function(mxconform_add_hip_host_target name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "SUMMARY" "SOURCES;OPTIONS")
  mxconform_find_sdk(rocm hip-host SUBFOLDER usr OWN_COPY MXCONFORM_HIP_ROOT HOLDS include/hip/hip_fp4.h)
  mxconform_find_sdk(clang clang SUBFOLDER bin/clang-21)
  if(MXCONFORM_HIP_COMPILER)
    set(clang "${MXCONFORM_HIP_COMPILER}")
  endif()
  if(NOT rocm OR NOT clang)
    mxconform_list_target(${name} SUMMARY "${arg_SUMMARY}"
      MISSING "the HIP headers or their compiler are not installed; run make sdks SDKS=hip-host")
    return()
  endif()

  get_directory_property(definitions COMPILE_DEFINITIONS)
  list(TRANSFORM definitions PREPEND -D)
  foreach(source IN LISTS arg_SOURCES)
    add_custom_command(OUTPUT ${source}.o DEPENDS ${source} DEPFILE ${source}.d VERBATIM
      COMMAND "${clang}" -std=c++20 -O2 -Wall -Wextra -fPIC -fvisibility=hidden -x hip
        --offload-host-only -nogpulib "--rocm-path=${rocm}" -isystem "${rocm}/include"
        -I "${PROJECT_SOURCE_DIR}/adapters/include" ${definitions} ${arg_OPTIONS}
        -MD -MF ${source}.d -c "${CMAKE_CURRENT_SOURCE_DIR}/${source}" -o ${source}.o)
    list(APPEND objects ${source}.o)
  endforeach()
  # compiler-rt has the bfloat16 routines that GCC 12's libgcc lacks.
  set(adapter "${MXCONFORM_TARGET_DIR}/${name}.so")
  add_custom_command(OUTPUT "${adapter}" DEPENDS ${objects} VERBATIM
    COMMAND "${clang}" --driver-mode=g++ -shared --rtlib=compiler-rt --unwindlib=libgcc
      -Wl,--no-undefined ${objects} -o "${adapter}")
  add_custom_target(adapter-${name} ALL DEPENDS "${adapter}")
  mxconform_list_target(${name} SUMMARY "${arg_SUMMARY}" FILE ${name}.so)
endfunction()
