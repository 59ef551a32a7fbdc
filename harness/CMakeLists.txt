find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)

add_library(mxconform_harness STATIC
  journal/agreement.cpp
  journal/journal.cpp
  journal/journal_file.cpp
  journal/merge.cpp
  messages.cpp
  run/check.cpp
  run/replay.cpp
  run/run.cpp
  run/salvage.cpp
  run/schedule.cpp
  workers/adapter_target.cpp
  workers/catalog.cpp
  workers/frames.cpp
  workers/keeper.cpp
  workers/loaded_code.cpp
  workers/serve.cpp
  workers/worker.cpp
)
target_link_libraries(mxconform_harness
  PUBLIC mxconform_results PRIVATE nlohmann_json::nlohmann_json Threads::Threads ${CMAKE_DL_LIBS})
set_source_files_properties(journal/agreement.cpp journal/journal.cpp journal/merge.cpp
  PROPERTIES COMPILE_OPTIONS -Og)

mxconform_add_test(journal_test SOURCES journal/agreement_test.cpp journal/journal_file_test.cpp
  LIBRARIES mxconform_harness)

add_library(mxconform_worker MODULE workers/worker_library.cpp)
target_link_libraries(mxconform_worker PRIVATE mxconform_harness)
# Debian's RapidCheck is not position-independent: it links into a shared library only if every
# symbol that it uses is local.
target_link_options(mxconform_worker PRIVATE -static-libstdc++ LINKER:--exclude-libs,ALL)
set_target_properties(mxconform_worker PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY "$<1:${MXCONFORM_TARGET_DIR}>" INSTALL_RPATH "$ORIGIN/runtime"
  BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON)
