find_package(pugixml REQUIRED)
find_path(MUSTACHE_INCLUDE_DIR kainjow/mustache.hpp REQUIRED)

# The templates become string literals, so that the program needs no other file.
file(GLOB templates CONFIGURE_DEPENDS templates/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${templates})
set(literals "")
foreach(template IN LISTS templates)
  cmake_path(GET template FILENAME name)
  file(READ "${template}" text)
  string(APPEND literals "{\"${name}\", R\"template(${text})template\"},\n")
endforeach()
file(CONFIGURE OUTPUT templates.inc CONTENT "@literals@" @ONLY)

add_library(mxconform_reports STATIC
  canvas.cpp
  clause_table.cpp
  diff.cpp
  element_pictures.cpp
  explain.cpp
  faults.cpp
  files.cpp
  index_page.cpp
  junit.cpp
  overview.cpp
  pictures.cpp
  progress.cpp
  report_page.cpp
  terminal.cpp
  text.cpp
  view.cpp
)
target_link_libraries(mxconform_reports PUBLIC mxconform_harness PRIVATE pugixml::pugixml)
target_include_directories(mxconform_reports PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_include_directories(mxconform_reports SYSTEM PRIVATE "${MUSTACHE_INCLUDE_DIR}")
# This code spends its time in the libraries; more optimising only slows the build.
target_compile_options(mxconform_reports PRIVATE -Og)
