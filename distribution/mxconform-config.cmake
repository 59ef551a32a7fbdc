if(NOT TARGET mxconform::mxconform)
  # Through /lib, a link to /usr/lib, the prefix would seem to be the root.
  get_filename_component(_mxconform_prefix "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
  get_filename_component(_mxconform_prefix "${_mxconform_prefix}/../../.." ABSOLUTE)
  add_executable(mxconform::mxconform IMPORTED)
  set_target_properties(mxconform::mxconform PROPERTIES
    IMPORTED_LOCATION "${_mxconform_prefix}/bin/mxconform")
  add_library(mxconform::adapter INTERFACE IMPORTED)
  target_include_directories(mxconform::adapter INTERFACE "${_mxconform_prefix}/include")
  unset(_mxconform_prefix)
endif()
include("${CMAKE_CURRENT_LIST_DIR}/conformance.cmake")
