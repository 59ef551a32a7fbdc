find_package(Boost 1.74 REQUIRED)

add_library(mxconform_oracle STATIC block.cpp convert.cpp dot.cpp dot_model.cpp exact.cpp limits.cpp notation.cpp
  permitted_map.cpp quantize.cpp quantize_steps.cpp steps.cpp typical_error.cpp)
target_link_libraries(mxconform_oracle PUBLIC mxconform_spec Boost::headers)

mxconform_add_test(oracle_test SOURCES block_test.cpp convert_test.cpp dot_test.cpp mpfr_test.cpp
  LIBRARIES mxconform_oracle mpfr)
