find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(nettle REQUIRED IMPORTED_TARGET nettle)

add_library(mxconform_results STATIC
  baseline.cpp
  combined.cpp
  declarations.cpp
  formats_file.cpp
  gate.cpp
  hashes.cpp
  machine.cpp
  migration.cpp
  record_json.cpp
  selection.cpp
  shards.cpp
  stored_plan.cpp
  verdicts.cpp
  verify.cpp
)
target_link_libraries(mxconform_results PUBLIC mxconform_tables
  PRIVATE Threads::Threads nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus PkgConfig::nettle)
target_compile_definitions(mxconform_results PUBLIC MXCONFORM_VERSION="${PROJECT_VERSION}")
set_source_files_properties(baseline.cpp combined.cpp formats_file.cpp gate.cpp migration.cpp verify.cpp
  PROPERTIES COMPILE_OPTIONS -Og)

mxconform_add_test(results_test SOURCES judging_test.cpp shards_test.cpp LIBRARIES mxconform_results)
