# Runs while installing: copies the shared libraries that `program` loads, and their licences.
# The C and C++ runtimes stay the machine's own, since the libraries under test were built on them.
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES "${program}" RESOLVED_DEPENDENCIES_VAR libraries
  PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|stdc\\+\\+|gcc_s)\\.so")
set(folder "${CMAKE_INSTALL_PREFIX}/lib/mxconform/runtime")
foreach(library IN LISTS libraries)
  # One plain file under the name that is loaded: a wheel holds no links.
  get_filename_component(name "${library}" NAME)
  get_filename_component(file "${library}" REALPATH)
  file(INSTALL DESTINATION "${folder}" TYPE FILE RENAME "${name}" FILES "${file}")

  execute_process(COMMAND dpkg-query --search "${file}" OUTPUT_VARIABLE owner ERROR_QUIET)
  string(REGEX MATCH "^[^:]+" package "${owner}")
  get_filename_component(licence "/usr/share/doc/${package}/copyright" REALPATH)
  if(EXISTS "${licence}")
    file(INSTALL DESTINATION "${folder}" TYPE FILE RENAME "${name}.copyright" FILES "${licence}")
  else()
    message(STATUS "Found no licence for ${name}: add it before you pass this copy on")
  endif()
endforeach()
