find_package(nlohmann_json REQUIRED)
find_package(roaring REQUIRED)

add_library(mxconform_tables STATIC
  coverage.cpp
  npy.cpp
  recording.cpp
  row_shape.cpp
  row_source.cpp
  sheet_writer.cpp
  stimuli.cpp
  text_rows.cpp
  text_table.cpp
  vectors.cpp
)
target_link_libraries(mxconform_tables PUBLIC mxconform_suites
  PRIVATE nlohmann_json::nlohmann_json roaring::roaring)
# These hold the loops that run for every row.
set_source_files_properties(coverage.cpp text_table.cpp vectors.cpp
  PROPERTIES COMPILE_OPTIONS -O3)

mxconform_add_test(tables_test SOURCES readers_test.cpp LIBRARIES mxconform_tables)
