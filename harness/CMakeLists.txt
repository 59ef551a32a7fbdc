find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(nettle REQUIRED IMPORTED_TARGET nettle)

add_library(mxconform_harness STATIC
  workers/adapter_target.cpp
  ../results/baseline.cpp
  workers/catalog.cpp
  run/check.cpp
  ../results/declarations.cpp
  workers/frames.cpp
  ../results/gate.cpp
  ../results/hashes.cpp
  journal/journal.cpp
  journal/journal_file.cpp
  workers/keeper.cpp
  workers/loaded_code.cpp
  run/machine.cpp
  journal/merge.cpp
  ../results/combined.cpp
  journal/finished_slices.cpp
  ../results/record_json.cpp
  ../results/releases.cpp
  run/replay.cpp
  run/run.cpp
  run/salvage.cpp
  run/schedule.cpp
  ../results/selection.cpp
  workers/serve.cpp
  ../results/shards.cpp
  journal/agreement.cpp
  ../results/stored_plan.cpp
  ../results/verdicts.cpp
  ../results/verify.cpp
  workers/worker.cpp
)
target_link_libraries(mxconform_harness
  PUBLIC mxconform_tables PRIVATE nlohmann_json::nlohmann_json Threads::Threads ${CMAKE_DL_LIBS})
target_link_libraries(mxconform_harness PRIVATE tomlplusplus::tomlplusplus PkgConfig::nettle)
set_source_files_properties(../results/baseline.cpp ../results/gate.cpp ../results/verify.cpp PROPERTIES COMPILE_OPTIONS -Og)
set_source_files_properties(journal/journal.cpp journal/merge.cpp ../results/combined.cpp journal/agreement.cpp
  PROPERTIES COMPILE_OPTIONS -Og)
target_compile_definitions(mxconform_harness PUBLIC MXCONFORM_VERSION="${PROJECT_VERSION}")

mxconform_add_test(long_runs_test SOURCES journal/journal_file_test.cpp ../results/shards_test.cpp journal/agreement_test.cpp
  LIBRARIES mxconform_harness)
mxconform_add_test(judging_test SOURCES ../results/judging_test.cpp LIBRARIES mxconform_harness)

add_library(mxconform_worker MODULE workers/worker_library.cpp)
target_link_libraries(mxconform_worker PRIVATE mxconform_harness)
# Debian's RapidCheck is not position-independent: it links into a shared library only if every
# symbol that it uses is local.
target_link_options(mxconform_worker PRIVATE -static-libstdc++ LINKER:--exclude-libs,ALL)
set_target_properties(mxconform_worker PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY "$<1:${MXCONFORM_TARGET_DIR}>" INSTALL_RPATH "$ORIGIN/runtime"
  BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON)
