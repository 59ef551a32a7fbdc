add_library(mxconform_adapter INTERFACE)
add_library(mxconform::adapter ALIAS mxconform_adapter)
target_include_directories(mxconform_adapter INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}/include")
# The build folder has the layout of an install.
file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/include" "${PROJECT_BINARY_DIR}/include" SYMBOLIC)

file(GLOB targets CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(target IN LISTS targets)
  cmake_path(GET target PARENT_PATH folder)
  add_subdirectory("${folder}")
endforeach()
