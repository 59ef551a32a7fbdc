find_package(nlohmann_json REQUIRED)
find_package(roaring REQUIRED)

add_library(mxconform_tables STATIC
  ../suites/core/answers.cpp
  ../suites/blocks/rows.cpp
  coverage.cpp
  ../suites/elements/rows.cpp
  npy.cpp
  ../suites/products/rows.cpp
  recording.cpp
  row_judge.cpp
  row_shape.cpp
  row_source.cpp
  ../suites/core/rows.cpp
  ../suites/elements/seen_behaviour.cpp
  sheet_writer.cpp
  stimuli.cpp
  ../suites/core/row_order.cpp
  text_rows.cpp
  text_table.cpp
  vectors.cpp
)
target_link_libraries(mxconform_tables PUBLIC mxconform_suites
  PRIVATE nlohmann_json::nlohmann_json roaring::roaring)
# These hold the loops that run for every row.
set_source_files_properties(coverage.cpp ../suites/elements/rows.cpp text_table.cpp vectors.cpp
  PROPERTIES COMPILE_OPTIONS -O3)

mxconform_add_test(tables_test SOURCES readers_test.cpp LIBRARIES mxconform_tables)
