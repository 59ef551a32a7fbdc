# The package that a Python target's worker imports.
include("${PROJECT_SOURCE_DIR}/cmake/python.cmake")
mxconform_copy_python(python/mxconform mxconform/*.py mxconform/py.typed)
