find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(nettle REQUIRED IMPORTED_TARGET nettle)

add_library(mxconform_harness STATIC
  adapter_target.cpp
  baseline.cpp
  catalog.cpp
  check.cpp
  declarations.cpp
  frames.cpp
  gate.cpp
  hashes.cpp
  journal.cpp
  journal_file.cpp
  keeper.cpp
  loaded_code.cpp
  machine.cpp
  merge.cpp
  product.cpp
  recall.cpp
  record_json.cpp
  releases.cpp
  replay.cpp
  run.cpp
  salvage.cpp
  schedule.cpp
  selection.cpp
  serve.cpp
  shards.cpp
  sittings.cpp
  stored_plan.cpp
  verdicts.cpp
  verify.cpp
  worker.cpp
)
target_link_libraries(mxconform_harness
  PUBLIC mxconform_tables PRIVATE nlohmann_json::nlohmann_json Threads::Threads ${CMAKE_DL_LIBS})
target_link_libraries(mxconform_harness PRIVATE tomlplusplus::tomlplusplus PkgConfig::nettle)
set_source_files_properties(baseline.cpp gate.cpp verify.cpp PROPERTIES COMPILE_OPTIONS -Og)
set_source_files_properties(journal.cpp merge.cpp product.cpp sittings.cpp
  PROPERTIES COMPILE_OPTIONS -Og)
target_compile_definitions(mxconform_harness PUBLIC MXCONFORM_VERSION="${PROJECT_VERSION}")

mxconform_add_test(long_runs_test SOURCES journal_file_test.cpp shards_test.cpp sittings_test.cpp
  LIBRARIES mxconform_harness)
mxconform_add_test(judging_test SOURCES judging_test.cpp LIBRARIES mxconform_harness)

add_library(mxconform_worker MODULE worker_library.cpp)
target_link_libraries(mxconform_worker PRIVATE mxconform_harness)
# Debian's RapidCheck is not position-independent: it links into a shared library only if every
# symbol that it uses is local.
target_link_options(mxconform_worker PRIVATE -static-libstdc++ LINKER:--exclude-libs,ALL)
set_target_properties(mxconform_worker PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY "$<1:${MXCONFORM_TARGET_DIR}>" INSTALL_RPATH "$ORIGIN/runtime"
  BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON)
