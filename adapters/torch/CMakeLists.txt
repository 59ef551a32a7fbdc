include("${PROJECT_SOURCE_DIR}/cmake/python.cmake")
mxconform_add_python_target(torch SUMMARY "PyTorch's float8 types: casts and finfo")
