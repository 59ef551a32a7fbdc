# The build of `make sanitize`, for Clang. Include it before any target is added.
execute_process(COMMAND "${CMAKE_CXX_COMPILER}"
  -print-file-name=libclang_rt.asan-${CMAKE_SYSTEM_PROCESSOR}.so
  OUTPUT_VARIABLE runtime OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
cmake_path(GET runtime PARENT_PATH runtime_folder)

# The check `function` reads the bytes before a callee, which a Python callback may not have.
set(sanitizers -fsanitize=address,undefined -fno-sanitize=function -fno-sanitize-recover=all)
add_compile_options(${sanitizers} -D_GLIBCXX_ASSERTIONS)
# Shared, so that Python can preload it.
add_link_options(${sanitizers} -shared-libsan "LINKER:-rpath,${runtime_folder}")

add_library(sanitizer-canary MODULE tests/sanitizer_canary.cpp)
target_link_libraries(sanitizer-canary PRIVATE mxconform::adapter)

# Compiling takes longer than the tests. So only the code that runs for every input is optimised,
# and the heavy headers are read once for each target of several files.
function(mxconform_compile_quickly folder)
  get_directory_property(targets DIRECTORY "${folder}" BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(sources ${target} SOURCES)
    list(FILTER sources INCLUDE REGEX "\\.cpp$")
    if(NOT sources)
      continue()
    endif()
    list(TRANSFORM sources PREPEND "${folder}/" REGEX "^[^/]")
    set_source_files_properties(${sources} DIRECTORY "${folder}" PROPERTIES COMPILE_OPTIONS "")

    set(level -O0)
    if(target MATCHES "^(mxconform_(oracle|suites|tables)|reference_kernels)$")
      set(level -O1)
    endif()
    target_compile_options(${target} PRIVATE ${level})

    list(LENGTH sources count)
    if(count GREATER 2)
      target_precompile_headers(${target} PRIVATE <algorithm> <filesystem> <functional> <map>
        <memory> <numeric> <optional> <set> <span> <string> <vector> <fmt/format.h>)
      if(target MATCHES "_test$")
        target_precompile_headers(${target} PRIVATE <gmock/gmock.h>)
      elseif(target STREQUAL mxconform_oracle)
        target_precompile_headers(${target} PRIVATE <boost/multiprecision/cpp_int.hpp>)
      endif()
    endif()
  endforeach()

  get_directory_property(subfolders DIRECTORY "${folder}" SUBDIRECTORIES)
  foreach(subfolder IN LISTS subfolders)
    mxconform_compile_quickly("${subfolder}")
  endforeach()
endfunction()
cmake_language(DEFER CALL mxconform_compile_quickly "${PROJECT_SOURCE_DIR}")
