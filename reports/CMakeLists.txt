add_library(mxconform_reports STATIC
  explain.cpp
  files.cpp
  progress.cpp
  terminal.cpp
  text.cpp
)
target_link_libraries(mxconform_reports PUBLIC mxconform_harness)
