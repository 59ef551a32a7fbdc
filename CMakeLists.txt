cmake_minimum_required(VERSION 3.25)

# pip shows this only if the build fails.
if(SKBUILD)
  file(STRINGS scripts/debian-packages.txt packages REGEX "^(g\\+\\+|pkgconf|.*-dev)$")
  list(FILTER packages EXCLUDE REGEX "gmock|gtest|mpfr")
  list(JOIN packages " " packages)
  message(NOTICE "mxconform is compiled from source, with a compiler and libraries that pip cannot "
    "install. If one is missing below, on Debian 12 run:\n  sudo apt-get install ${packages}\n")
endif()

project(mxconform VERSION 0.4.0 LANGUAGES C CXX)

include(cmake/flags.cmake)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

option(MXCONFORM_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(MXCONFORM_INSTALL "Give `cmake --install` the rules for mxconform" ${PROJECT_IS_TOP_LEVEL})
option(MXCONFORM_SANITIZE "Build for `make sanitize`" OFF)
set(MXCONFORM_SDK_DIR "${PROJECT_SOURCE_DIR}/.sdk" CACHE PATH "Where `make sdks` installs")

# The generator expression stops a multi-configuration generator from adding a folder.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "$<1:${PROJECT_BINARY_DIR}/bin>")
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME program)
# All that `cmake --install` needs.
add_custom_target(mxconform_installable)

include(cmake/targets.cmake)
include(cmake/tests.cmake)
if(MXCONFORM_SANITIZE)
  include(cmake/sanitizers.cmake)
endif()

find_package(fmt REQUIRED)

add_subdirectory(adapters)
add_subdirectory(python)
add_subdirectory(spec)
add_subdirectory(oracle)
add_subdirectory(suites)
add_subdirectory(tables)
add_subdirectory(results)
add_subdirectory(harness)
add_subdirectory(reports)
add_subdirectory(cli)
add_subdirectory(distribution)

if(MXCONFORM_TESTS)
  add_subdirectory(bench EXCLUDE_FROM_ALL)
  add_subdirectory(bench/mutation)
endif()

# All that `make demo` needs.
if(PROJECT_IS_TOP_LEVEL)
  add_custom_target(demo DEPENDS mxconform adapter-reference adapter-faulty)
  if(TARGET adapter-cuda-host)
    add_dependencies(demo adapter-cuda-host)
  endif()
endif()
