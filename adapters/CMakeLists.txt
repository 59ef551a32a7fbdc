add_library(mxconform_adapter INTERFACE)
add_library(mxconform::adapter ALIAS mxconform_adapter)
target_include_directories(mxconform_adapter INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}/include")

file(GLOB targets CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(target IN LISTS targets)
  cmake_path(GET target PARENT_PATH folder)
  add_subdirectory("${folder}")
endforeach()
