# Built-in targets. Each leaves a manifest, lib/mxconform/NAME.json, which is all that the program
# knows of it.
set(MXCONFORM_TARGET_DIR "${PROJECT_BINARY_DIR}/lib/mxconform")

# For install(DIRECTORY): what tools leave among the sources.
set(MXCONFORM_NOT_SOURCE REGEX
  "/(__pycache__|\\.[a-z]+_cache|build|target|obj_dir|out|Cargo\\.lock|mxconform-re[a-z]+|[^/]+\\.so)$" EXCLUDE)

# mxconform_list_target(NAME SUMMARY text (FILE adapter | MISSING reason | SETTINGS options)
#                       [PYTHON interpreter] [FAMILY] [FOR_INSTALL])
# FILE is relative to the manifest. A FAMILY is run as NAME:VARIANT. With FOR_INSTALL the
# manifest is that of an installed copy, not of the build folder.
function(mxconform_list_target name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "FAMILY;FOR_INSTALL" "SUMMARY;FILE;MISSING;SETTINGS;PYTHON" "")
  set(manifest "{}")
  foreach(key IN ITEMS summary file missing settings python)
    string(TOUPPER ${key} keyword)
    string(JSON manifest SET "${manifest}" ${key} "\"${arg_${keyword}}\"")
  endforeach()
  string(TOLOWER ${arg_FAMILY} family)
  string(JSON manifest SET "${manifest}" family ${family})
  if(NOT arg_FOR_INSTALL)
    file(GENERATE OUTPUT "${MXCONFORM_TARGET_DIR}/${name}.json" CONTENT "${manifest}\n")
  elseif(MXCONFORM_INSTALL)
    file(GENERATE OUTPUT ${name}.json CONTENT "${manifest}\n")
    install(FILES "${CMAKE_CURRENT_BINARY_DIR}/${name}.json" DESTINATION lib/mxconform)
  endif()
endfunction()

# mxconform_add_target(NAME SUMMARY text [FAMILY] [INSTALL] SOURCES file...) builds the CMake target
# adapter-NAME.
function(mxconform_add_target name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "INSTALL" "" "SOURCES")
  add_library(adapter-${name} MODULE ${arg_SOURCES})
  target_link_libraries(adapter-${name} PRIVATE mxconform::adapter)
  set_target_properties(adapter-${name} PROPERTIES
    PREFIX "" OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY "$<1:${MXCONFORM_TARGET_DIR}>")
  mxconform_list_target(${name} FILE ${name}.so ${arg_UNPARSED_ARGUMENTS})
  if(arg_INSTALL AND MXCONFORM_INSTALL)
    install(TARGETS adapter-${name} DESTINATION lib/mxconform)
    add_dependencies(mxconform_installable adapter-${name})
    mxconform_list_target(${name} FOR_INSTALL FILE ${name}.so ${arg_UNPARSED_ARGUMENTS})
  endif()
endfunction()

# mxconform_install_as_source(NAME SUMMARY OPTION...) installs this folder, for users to build against
# their own copy of a third party's library. The OPTIONs show how to name that copy to CMake.
function(mxconform_install_as_source name summary)
  if(MXCONFORM_INSTALL)
    install(DIRECTORY ./ DESTINATION share/mxconform/adapters/${name} ${MXCONFORM_NOT_SOURCE}
      PATTERN *_test.cpp EXCLUDE)
    list(JOIN ARGN " " settings)
    mxconform_list_target(${name} FOR_INSTALL SUMMARY "${summary}" SETTINGS "${settings}")
  endif()
endfunction()
