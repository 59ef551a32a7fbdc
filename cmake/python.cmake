include_guard(GLOBAL)
include("${CMAKE_CURRENT_LIST_DIR}/sdks.cmake")

# mxconform_copy_python(FOLDER PATTERN...) keeps copies of these files in lib/mxconform/FOLDER.
function(mxconform_copy_python folder)
  file(GLOB modules CONFIGURE_DEPENDS ${ARGN})
  foreach(module IN LISTS modules)
    cmake_path(GET module FILENAME name)
    configure_file("${module}" "${MXCONFORM_TARGET_DIR}/${folder}/${name}" COPYONLY)
  endforeach()
  if(MXCONFORM_INSTALL)
    install(FILES ${modules} DESTINATION lib/mxconform/${folder})
  endif()
endfunction()

# mxconform_add_python_target(NAME SUMMARY text) runs this folder's NAME_target.py in the SDK NAME.
# An installed copy runs it in the active environment.
function(mxconform_add_python_target name)
  mxconform_find_sdk(sdk ${name})
  mxconform_copy_python(${name} *.py)
  string(MAKE_C_IDENTIFIER ${name}_target module)
  mxconform_list_target(${name} FOR_INSTALL FILE ${name}/${module}.py ${ARGN})
  if(sdk)
    mxconform_list_target(${name} FILE ${name}/${module}.py PYTHON "${sdk}/bin/python" ${ARGN})
  else()
    string(CONCAT remedy "not installed; run `make sdks`, or test the copy in your own Python "
      "with `mxconform run adapters/${name}/${module}.py`")
    mxconform_list_target(${name} MISSING "${remedy}" ${ARGN})
  endif()
endfunction()
