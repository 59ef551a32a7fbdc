include("${PROJECT_SOURCE_DIR}/cmake/python.cmake")
mxconform_add_python_target(ml-dtypes SUMMARY "ml_dtypes, the NumPy types of JAX: casts and finfo")
