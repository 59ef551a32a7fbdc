# The pieces that `faulty` and `legal` share with this target.
add_library(reference_kernels STATIC
  accumulators.cpp dequantize.cpp elements.cpp implementation.cpp loops.cpp models.cpp
  number.cpp operation.cpp products.cpp quantize.cpp tensors.cpp variant.cpp)
target_include_directories(reference_kernels INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}/..")
target_link_libraries(reference_kernels PUBLIC mxconform::adapter)
target_compile_definitions(reference_kernels INTERFACE MXCONFORM_VERSION="${PROJECT_VERSION}")
# The loops must vectorise, and a fused multiply-add would round once where `affine` rounds twice.
set_source_files_properties(loops.cpp PROPERTIES
  COMPILE_OPTIONS "-O3;-fno-trapping-math;-ffp-contract=off")
set_source_files_properties(tensors.cpp PROPERTIES COMPILE_OPTIONS -O3)
set_source_files_properties(implementation.cpp operation.cpp reference.cpp variant.cpp PROPERTIES
  COMPILE_OPTIONS -O1)

mxconform_add_target(reference INSTALL SUMMARY "mxconform's own implementation of every operation"
  SOURCES reference.cpp)
target_link_libraries(adapter-reference PRIVATE reference_kernels)

mxconform_add_test(reference_test SOURCES implementation_test.cpp LIBRARIES reference_kernels)
