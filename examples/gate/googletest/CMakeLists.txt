# cmake -B build -Dmxconform_DIR=path/to/mxconform/build && cmake --build build && ctest --test-dir build
cmake_minimum_required(VERSION 3.25)
project(tiny_fp4 LANGUAGES CXX)
enable_testing()

find_package(GTest REQUIRED)
find_package(mxconform REQUIRED)
mxconform_add_adapter(adapter SOURCES ../tiny_fp4/adapter.cpp)

add_executable(conformance_test conformance_test.cpp)
add_dependencies(conformance_test adapter)
target_link_libraries(conformance_test PRIVATE GTest::gtest_main mxconform::adapter)
target_compile_definitions(conformance_test PRIVATE
  PROGRAM="$<TARGET_FILE:mxconform::mxconform>"
  ADAPTER="$<TARGET_FILE:adapter>"
  BASELINE="${PROJECT_SOURCE_DIR}/../tiny_fp4/known.toml")

include(GoogleTest)
gtest_discover_tests(conformance_test DISCOVERY_MODE PRE_TEST)
