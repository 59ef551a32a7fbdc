# Builds one of mxconform's native targets against your own copy of its library.
# `mxconform list` prints the command for each.
cmake_minimum_required(VERSION 3.25)
project(mxconform_target LANGUAGES CXX)

set(MXCONFORM_TARGET "" CACHE STRING "The target to build, such as cuda-host")
if(NOT MXCONFORM_TARGET OR NOT EXISTS "${PROJECT_SOURCE_DIR}/adapters/${MXCONFORM_TARGET}/CMakeLists.txt")
  message(FATAL_ERROR "MXCONFORM_TARGET is '${MXCONFORM_TARGET}'; `mxconform list` prints the "
    "command for each native target.")
endif()

include(cmake/flags.cmake)
include(cmake/targets.cmake)

add_library(mxconform::adapter INTERFACE IMPORTED)
target_include_directories(mxconform::adapter INTERFACE "${PROJECT_SOURCE_DIR}/adapters/include")
add_subdirectory(adapters/device EXCLUDE_FROM_ALL)
add_subdirectory(adapters/${MXCONFORM_TARGET})
if(NOT TARGET adapter-${MXCONFORM_TARGET})
  message(FATAL_ERROR "Name your copy of the library: `mxconform list ${MXCONFORM_TARGET}` prints "
    "the options that do.")
endif()
