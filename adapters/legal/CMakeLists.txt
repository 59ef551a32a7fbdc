add_library(legal_variants OBJECT
  block_choices.cpp element_choices.cpp float_scale_choices.cpp product_choices.cpp)
target_link_libraries(legal_variants PUBLIC reference_kernels)
# Their time goes in the reference's loops.
target_compile_options(legal_variants PRIVATE -Og)

mxconform_add_target(legal FAMILY INSTALL SUMMARY "the reference with another choice that the specifications allow"
  SOURCES legal.cpp)
target_compile_options(adapter-legal PRIVATE -Og)
target_link_libraries(adapter-legal PRIVATE legal_variants)
