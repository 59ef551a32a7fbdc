find_package(nlohmann_json REQUIRED)
find_package(roaring REQUIRED)

add_library(mxconform_tables STATIC
  answers.cpp
  block_rows.cpp
  coverage.cpp
  element_rows.cpp
  npy.cpp
  product_rows.cpp
  recording.cpp
  row_judge.cpp
  row_shape.cpp
  row_source.cpp
  rows.cpp
  seen_behaviour.cpp
  sheet_writer.cpp
  stimuli.cpp
  telling.cpp
  text_rows.cpp
  text_table.cpp
  vectors.cpp
)
target_link_libraries(mxconform_tables PUBLIC mxconform_suites
  PRIVATE nlohmann_json::nlohmann_json roaring::roaring)
# These hold the loops that run for every row.
set_source_files_properties(coverage.cpp element_rows.cpp text_table.cpp vectors.cpp
  PROPERTIES COMPILE_OPTIONS -O3)

mxconform_add_test(tables_test SOURCES readers_test.cpp LIBRARIES mxconform_tables)
