find_package(CLI11 REQUIRED)

add_executable(mxconform gate.cpp list.cpp main.cpp run.cpp)
target_link_libraries(mxconform PRIVATE mxconform_reports CLI11::CLI11)
# Optimising CLI11 takes most of a minute and gains microseconds.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)
# Where `make portable` puts the libraries that it needs.
set_target_properties(mxconform PROPERTIES BUILD_RPATH "$ORIGIN/../lib")
