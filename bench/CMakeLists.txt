# Built by `make bench`.
include("${PROJECT_SOURCE_DIR}/cmake/sdks.cmake")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")

foreach(source IN ITEMS adapter.cpp c_adapter.c stopwatch.cpp)
  cmake_path(GET source STEM name)
  add_library(bench_${name} MODULE ${source})
  set_target_properties(bench_${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name})
  target_link_libraries(bench_${name} PRIVATE mxconform::adapter ${CMAKE_DL_LIBS})
endforeach()

add_executable(journals journals.cpp)
target_link_libraries(journals PRIVATE mxconform_harness)
target_compile_options(journals PRIVATE -Og)

add_executable(with_mpfr with_mpfr.cpp)
target_link_libraries(with_mpfr PRIVATE mpfr)

# The target and its baseline get the same flags.
add_executable(bare bare.cpp)
foreach(target IN ITEMS bench_adapter bare)
  target_compile_options(${target} PRIVATE -march=native -mprefer-vector-width=512 -fno-trapping-math)
endforeach()
mxconform_find_sdk(cuda_headers cuda-host SUBFOLDER include)
if(cuda_headers)
  add_executable(bare_cuda_host bare.cpp)
  target_include_directories(bare_cuda_host SYSTEM PRIVATE "${cuda_headers}")
  target_compile_definitions(bare_cuda_host PRIVATE WITH_CUDA_HOST)
endif()
