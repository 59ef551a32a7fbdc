find_package(CLI11 REQUIRED)

# What `init` writes. The files that exist elsewhere already are taken from there.
include("${PROJECT_SOURCE_DIR}/cmake/embed.cmake")
mxconform_embed_templates(templates
  cuda/adapter.cu "${PROJECT_SOURCE_DIR}/examples/device/my_kernels.cu"
  hip/adapter.hip "${PROJECT_SOURCE_DIR}/examples/device/my_kernels.hip"
  rust/src/abi.rs "${PROJECT_SOURCE_DIR}/adapters/cubecl/src/abi.rs"
  rust/src/library.rs "${PROJECT_SOURCE_DIR}/adapters/cubecl/src/library.rs")

add_executable(mxconform check.cpp gate.cpp init.cpp list.cpp main.cpp merge.cpp run.cpp saved.cpp
  usage.cpp vectors.cpp)
target_link_libraries(mxconform PRIVATE mxconform_reports CLI11::CLI11)
set_source_files_properties(init.cpp PROPERTIES INCLUDE_DIRECTORIES "${CMAKE_CURRENT_BINARY_DIR}")
# Optimising CLI11 fully takes most of a minute and gains microseconds. Not -O0: the whole program
# would get these files' copies of std::string's functions.
set_source_files_properties(main.cpp usage.cpp PROPERTIES COMPILE_OPTIONS -O1)
set_source_files_properties(merge.cpp PROPERTIES COMPILE_OPTIONS -Og)
# Where an install puts the libraries that it needs. Linking with the installed path spares the
# build's copy the padding that CMake adds, which the loader reads as the working directory.
set_target_properties(mxconform PROPERTIES INSTALL_RPATH "$ORIGIN/../lib/mxconform/runtime"
  BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON)

# For a project that includes this one.
add_executable(mxconform::mxconform ALIAS mxconform)
include("${PROJECT_SOURCE_DIR}/cmake/conformance.cmake")
add_dependencies(mxconform mxconform_worker)
