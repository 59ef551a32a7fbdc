if(MXCONFORM_TESTS)
  enable_testing()
  find_package(GTest REQUIRED)
endif()

# mxconform_add_test(NAME SOURCES file... LIBRARIES target...): one GoogleTest program.
# Tests spend their time in the libraries, so their own code is not optimised.
function(mxconform_add_test name)
  if(NOT MXCONFORM_TESTS)
    return()
  endif()
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_compile_options(${name} PRIVATE -O0)
  target_include_directories(${name} PRIVATE "${PROJECT_SOURCE_DIR}")
  target_link_libraries(${name} PRIVATE GTest::gmock GTest::gtest_main ${arg_LIBRARIES})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
  add_test(NAME ${name} COMMAND ${name})
endfunction()
