find_package(hwy REQUIRED)
find_package(rapidcheck REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(bytes REQUIRED IMPORTED_TARGET libxxhash libzstd)

add_library(mxconform_suites STATIC
  blocks/call.cpp
  blocks/dequantize.cpp
  blocks/input.cpp
  blocks/loop.cpp
  blocks/packing.cpp
  blocks/plan.cpp
  blocks/quantize.cpp
  blocks/quantize_cases.cpp
  blocks/quantize_inputs.cpp
  blocks/quantize_judge.cpp
  blocks/quantize_properties.cpp
  blocks/rows.cpp
  blocks/scale_padding.cpp
  core/batch.cpp
  core/case.cpp
  core/choice_log.cpp
  core/digest.cpp
  core/explanation.cpp
  core/float_state.cpp
  core/map_recorder.cpp
  core/property.cpp
  core/row_order.cpp
  core/rows.cpp
  core/scales.cpp
  core/sheet.cpp
  core/tally.cpp
  core/tape.cpp
  core/tensor.cpp
  diagnosis/accumulator_fit.cpp
  diagnosis/behaviour.cpp
  diagnosis/conversion_hypotheses.cpp
  diagnosis/diagnosis.cpp
  diagnosis/other_layout.cpp
  diagnosis/pattern.cpp
  diagnosis/product_hypotheses.cpp
  diagnosis/product_pattern.cpp
  diagnosis/scale_rule.cpp
  elements/affine.cpp
  elements/affine_cases.cpp
  elements/call.cpp
  elements/cases.cpp
  elements/inputs.cpp
  elements/judge.cpp
  elements/limits.cpp
  elements/rows.cpp
  elements/stochastic.cpp
  elements/suite.cpp
  elements/sweep.cpp
  elements/sweep_loop.cpp
  plan.cpp
  products/accumulator_probes.cpp
  products/batch.cpp
  products/call.cpp
  products/carry_inputs.cpp
  products/cases.cpp
  products/dense_errors.cpp
  products/dense_inputs.cpp
  products/inputs.cpp
  products/judge.cpp
  products/range.cpp
  products/rows.cpp
  products/screen.cpp
  products/suite.cpp
)
target_link_libraries(mxconform_suites PUBLIC mxconform_oracle mxconform::adapter
  PRIVATE hwy::hwy rapidcheck PkgConfig::bytes)
# Only Highway's assertions need libhwy, which is slow to load.
target_link_options(mxconform_suites INTERFACE LINKER:--as-needed)
set_source_files_properties(diagnosis/conversion_hypotheses.cpp PROPERTIES COMPILE_OPTIONS -Og)
# These hold the loops that run for every element.
set_source_files_properties(core/batch.cpp products/call.cpp products/range.cpp products/screen.cpp
  blocks/quantize_cases.cpp blocks/quantize_judge.cpp elements/rows.cpp elements/sweep.cpp
  core/tape.cpp core/tensor.cpp
  PROPERTIES COMPILE_OPTIONS -O3)

mxconform_add_test(suites_test SOURCES  products/judge_test.cpp elements/sweep_test.cpp LIBRARIES mxconform_suites)
