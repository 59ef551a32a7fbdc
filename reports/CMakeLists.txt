find_package(nlohmann_json REQUIRED)
find_package(pugixml REQUIRED)
find_path(MUSTACHE_INCLUDE_DIR kainjow/mustache.hpp REQUIRED)

include("${PROJECT_SOURCE_DIR}/cmake/embed.cmake")
mxconform_embed_templates(templates)

add_library(mxconform_reports STATIC
  canvas.cpp
  diff.cpp
  element_pictures.cpp
  faults.cpp
  files.cpp
  folder_lock.cpp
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
target_link_libraries(mxconform_reports PUBLIC mxconform_harness
  PRIVATE nlohmann_json::nlohmann_json pugixml::pugixml)
target_include_directories(mxconform_reports PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_include_directories(mxconform_reports SYSTEM PRIVATE "${MUSTACHE_INCLUDE_DIR}")
# This code spends its time in the libraries; more optimising only slows the build.
target_compile_options(mxconform_reports PRIVATE -Og)

mxconform_add_test(files_test SOURCES files_test.cpp LIBRARIES mxconform_reports)
