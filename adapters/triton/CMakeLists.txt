include("${PROJECT_SOURCE_DIR}/cmake/python.cmake")
mxconform_add_python_target(triton SUMMARY "Triton: triton.tools.mxfp, and tl.dot_scaled in its interpreter")
