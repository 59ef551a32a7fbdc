add_library(device-tiles STATIC tile.cpp)
target_include_directories(device-tiles PUBLIC "${PROJECT_SOURCE_DIR}/adapters")
target_link_libraries(device-tiles PUBLIC mxconform::adapter)

if(MXCONFORM_TESTS)
  add_library(device-on-cpu INTERFACE)
  target_include_directories(device-on-cpu INTERFACE on_cpu)
  target_compile_options(device-on-cpu INTERFACE -Wno-unknown-pragmas)
  target_link_libraries(device-on-cpu INTERFACE device-tiles)

  mxconform_add_test(device_test
    SOURCES device_test.cpp sweep_test.cpp tile_test.cpp ../hip/packed_test.cpp
    LIBRARIES device-on-cpu reference_kernels)
  # These visit 2^32 inputs.
  set_source_files_properties(sweep_test.cpp on_cpu/swept_target.cpp PROPERTIES COMPILE_OPTIONS -O3)

  add_library(swept-target MODULE on_cpu/swept_target.cpp)
  target_link_libraries(swept-target PRIVATE device-on-cpu ${CMAKE_DL_LIBS})
  set_target_properties(swept-target PROPERTIES
    PREFIX "" LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
endif()
