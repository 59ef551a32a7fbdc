# Built by `make bench`.
find_package(benchmark REQUIRED)
find_package(hwy REQUIRED)
include("${PROJECT_SOURCE_DIR}/cmake/sdks.cmake")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")

add_executable(judging judging.cpp)
target_link_libraries(judging PRIVATE mxconform_suites benchmark::benchmark hwy::hwy mpfr)

add_executable(products products.cpp)
target_link_libraries(products PRIVATE mxconform_suites benchmark::benchmark)

# The target and its baseline get the same flags.
add_library(bench_adapter MODULE adapter.cpp)
set_target_properties(bench_adapter PROPERTIES PREFIX "" OUTPUT_NAME adapter)
add_executable(bare bare.cpp)
foreach(target IN ITEMS bench_adapter bare)
  target_link_libraries(${target} PRIVATE mxconform::adapter benchmark::benchmark)
  target_compile_options(${target} PRIVATE -march=native -mprefer-vector-width=512 -fno-trapping-math)
endforeach()
mxconform_find_sdk(cuda_headers cuda-host SUBFOLDER include)
if(cuda_headers)
  add_executable(bare_cuda_host bare.cpp)
  target_link_libraries(bare_cuda_host PRIVATE benchmark::benchmark)
  target_include_directories(bare_cuda_host SYSTEM PRIVATE "${cuda_headers}")
  target_compile_definitions(bare_cuda_host PRIVATE WITH_CUDA_HOST)
endif()
