find_package(hwy REQUIRED)
find_package(rapidcheck REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(bytes REQUIRED IMPORTED_TARGET libxxhash libzstd)

add_library(mxconform_suites STATIC
  accumulator_fit.cpp
  accumulator_probes.cpp
  affine_cases.cpp
  batch.cpp
  behaviour.cpp
  block_call.cpp
  block_cases.cpp
  block_input.cpp
  block_loop.cpp
  block_scales.cpp
  carry_inputs.cpp
  case.cpp
  choice_log.cpp
  dense_errors.cpp
  dense_inputs.cpp
  dequantize_cases.cpp
  diagnosis.cpp
  digest.cpp
  element_call.cpp
  element_cases.cpp
  element_inputs.cpp
  element_judge.cpp
  float_state.cpp
  limits_case.cpp
  map_recorder.cpp
  other_layout.cpp
  pack_cases.cpp
  pattern.cpp
  permitted_map.cpp
  plan.cpp
  product_batch.cpp
  product_call.cpp
  product_cases.cpp
  product_diagnosis.cpp
  product_inputs.cpp
  product_judge.cpp
  product_pattern.cpp
  product_range.cpp
  product_screen.cpp
  property.cpp
  quantize_cases.cpp
  quantize_inputs.cpp
  quantize_judge.cpp
  quantize_maps.cpp
  quantize_properties.cpp
  rivals.cpp
  scale_padding.cpp
  scale_rule.cpp
  set_aside.cpp
  stochastic.cpp
  sweep.cpp
  sweep_loop.cpp
  tally.cpp
  tape.cpp
  tensor.cpp
)
target_link_libraries(mxconform_suites PUBLIC mxconform_oracle mxconform::adapter
  PRIVATE hwy::hwy rapidcheck PkgConfig::bytes)
# Only Highway's assertions need libhwy, which is slow to load.
target_link_options(mxconform_suites INTERFACE LINKER:--as-needed)
set_source_files_properties(rivals.cpp PROPERTIES COMPILE_OPTIONS -Og)
# These hold the loops that run for every element.
set_source_files_properties(batch.cpp product_call.cpp product_range.cpp product_screen.cpp
  quantize_cases.cpp quantize_judge.cpp sweep.cpp tape.cpp tensor.cpp
  PROPERTIES COMPILE_OPTIONS -O3)

mxconform_add_test(suites_test SOURCES permitted_map_test.cpp product_test.cpp sweep_test.cpp LIBRARIES mxconform_suites)
