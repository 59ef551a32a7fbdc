include("${PROJECT_SOURCE_DIR}/cmake/python.cmake")
mxconform_add_python_target(gfloat SUMMARY "gfloat: every rounding mode, and its MX blocks")
