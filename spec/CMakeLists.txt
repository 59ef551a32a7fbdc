add_library(mxconform_spec STATIC accumulator.cpp catalogue.cpp conformance.cpp names.cpp operation.cpp)
target_include_directories(mxconform_spec PUBLIC "${PROJECT_SOURCE_DIR}")
target_link_libraries(mxconform_spec PUBLIC fmt::fmt)

mxconform_add_test(spec_test SOURCES layout_test.cpp operation_test.cpp LIBRARIES mxconform_spec)
