cmake_minimum_required(VERSION 3.25)
project(mxconform VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)

option(MXCONFORM_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})
set(MXCONFORM_SDK_DIR "${PROJECT_SOURCE_DIR}/.sdk" CACHE PATH "Where `make sdks` installs")

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(MXCONFORM_TARGET_DIR "${PROJECT_BINARY_DIR}/lib/mxconform")

include(cmake/targets.cmake)
include(cmake/tests.cmake)

find_package(fmt REQUIRED)

add_subdirectory(adapters)
add_subdirectory(python)
add_subdirectory(spec)
add_subdirectory(oracle)
add_subdirectory(suites)
add_subdirectory(harness)
add_subdirectory(reports)
add_subdirectory(cli)

if(MXCONFORM_TESTS)
  add_subdirectory(bench EXCLUDE_FROM_ALL)
endif()

# All that `make demo` needs.
add_custom_target(demo DEPENDS mxconform adapter-reference adapter-faulty)
if(TARGET adapter-cuda-host)
  add_dependencies(demo adapter-cuda-host)
endif()
