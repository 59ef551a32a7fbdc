add_executable(differential differential.cpp plain_sums.cpp stray_inputs.cpp)
target_link_libraries(differential PRIVATE mxconform_suites ${CMAKE_DL_LIBS})
set_target_properties(differential PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
