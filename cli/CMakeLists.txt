find_package(CLI11 REQUIRED)

# What `init` writes. The files that exist elsewhere already are taken from there.
include("${PROJECT_SOURCE_DIR}/cmake/embed.cmake")
mxconform_embed_templates(templates
  cuda/adapter.cu "${PROJECT_SOURCE_DIR}/examples/device/my_kernels.cu"
  hip/adapter.hip "${PROJECT_SOURCE_DIR}/examples/device/my_kernels.hip"
  rust/src/abi.rs "${PROJECT_SOURCE_DIR}/adapters/cubecl/src/abi.rs"
  rust/src/library.rs "${PROJECT_SOURCE_DIR}/adapters/cubecl/src/library.rs")

add_executable(mxconform check.cpp gate.cpp init.cpp list.cpp main.cpp run.cpp saved.cpp)
target_link_libraries(mxconform PRIVATE mxconform_reports CLI11::CLI11)
set_source_files_properties(init.cpp PROPERTIES INCLUDE_DIRECTORIES "${CMAKE_CURRENT_BINARY_DIR}")
# Optimising CLI11 takes most of a minute and gains microseconds.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)
# Where `make portable` puts the libraries that it needs.
set_target_properties(mxconform PROPERTIES BUILD_RPATH "$ORIGIN/../lib")

# For other projects: add_subdirectory() this one, or find_package(mxconform) in its build folder.
add_executable(mxconform::mxconform ALIAS mxconform)
include("${PROJECT_SOURCE_DIR}/cmake/conformance.cmake")
file(GENERATE OUTPUT "${PROJECT_BINARY_DIR}/mxconform-config.cmake" CONTENT "\
if(NOT TARGET mxconform::mxconform)
  add_executable(mxconform::mxconform IMPORTED)
  set_target_properties(mxconform::mxconform PROPERTIES IMPORTED_LOCATION [[$<TARGET_FILE:mxconform>]])
  add_library(mxconform::adapter INTERFACE IMPORTED)
  target_include_directories(mxconform::adapter INTERFACE [[${PROJECT_SOURCE_DIR}/adapters/include]])
endif()
include([[${PROJECT_SOURCE_DIR}/cmake/conformance.cmake]])
")
add_dependencies(mxconform mxconform_worker)
