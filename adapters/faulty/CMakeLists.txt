add_library(faulty_variants OBJECT
  accumulator_faults.cpp batch_faults.cpp block_faults.cpp element_faults.cpp layout_faults.cpp planted_faults.cpp
  product_faults.cpp tile_faults.cpp)
target_link_libraries(faulty_variants PUBLIC reference_kernels)
# Their time goes in the reference's loops; only the search for a planted input has to vectorise.
target_compile_options(faulty_variants PRIVATE -Og)
set_source_files_properties(planted_faults.cpp PROPERTIES COMPILE_OPTIONS -O3)

mxconform_add_target(faulty FAMILY INSTALL SUMMARY "the reference with one known fault" SOURCES faulty.cpp)
target_compile_options(adapter-faulty PRIVATE -Og)
target_link_libraries(adapter-faulty PRIVATE faulty_variants)

mxconform_add_test(faulty_test SOURCES faults_test.cpp LIBRARIES faulty_variants)
