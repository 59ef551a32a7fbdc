find_package(hwy REQUIRED)
find_package(rapidcheck REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(bytes REQUIRED IMPORTED_TARGET libxxhash libzstd)

add_library(mxconform_suites STATIC
  diagnosis/accumulator_fit.cpp
  products/accumulator_probes.cpp
  elements/affine.cpp
  core/batch.cpp
  diagnosis/behaviour.cpp
  blocks/call.cpp
  blocks/plan.cpp
  blocks/input.cpp
  blocks/loop.cpp
  ../oracle/quantize.cpp
  products/carry_inputs.cpp
  core/case.cpp
  core/choice_log.cpp
  products/dense_errors.cpp
  products/dense_inputs.cpp
  blocks/dequantize.cpp
  diagnosis/diagnosis.cpp
  core/digest.cpp
  elements/call.cpp
  elements/cases.cpp
  elements/inputs.cpp
  elements/judge.cpp
  core/float_state.cpp
  elements/limits.cpp
  core/map_recorder.cpp
  diagnosis/other_layout.cpp
  blocks/packing.cpp
  diagnosis/pattern.cpp
  ../oracle/permitted_map.cpp
  plan.cpp
  products/batch.cpp
  products/call.cpp
  products/cases.cpp
  diagnosis/product_hypotheses.cpp
  products/inputs.cpp
  products/judge.cpp
  diagnosis/product_pattern.cpp
  products/range.cpp
  products/screen.cpp
  core/property.cpp
  blocks/quantize_cases.cpp
  blocks/quantize_inputs.cpp
  blocks/quantize_judge.cpp
  ../oracle/quantize_steps.cpp
  blocks/quantize_properties.cpp
  diagnosis/conversion_hypotheses.cpp
  blocks/scale_padding.cpp
  diagnosis/scale_rule.cpp
  core/set_aside.cpp
  elements/stochastic.cpp
  elements/sweep.cpp
  elements/sweep_loop.cpp
  core/tally.cpp
  core/tape.cpp
  core/tensor.cpp
)
target_link_libraries(mxconform_suites PUBLIC mxconform_oracle mxconform::adapter
  PRIVATE hwy::hwy rapidcheck PkgConfig::bytes)
# Only Highway's assertions need libhwy, which is slow to load.
target_link_options(mxconform_suites INTERFACE LINKER:--as-needed)
set_source_files_properties(diagnosis/conversion_hypotheses.cpp PROPERTIES COMPILE_OPTIONS -Og)
# These hold the loops that run for every element.
set_source_files_properties(core/batch.cpp products/call.cpp products/range.cpp products/screen.cpp
  blocks/quantize_cases.cpp blocks/quantize_judge.cpp elements/sweep.cpp core/tape.cpp core/tensor.cpp
  PROPERTIES COMPILE_OPTIONS -O3)

mxconform_add_test(suites_test SOURCES ../oracle/permitted_map_test.cpp products/judge_test.cpp elements/sweep_test.cpp LIBRARIES mxconform_suites)
