# Built-in targets. Each leaves a manifest, lib/mxconform/NAME.json, which is all that the program
# knows of it.

# mxconform_list_target(NAME SUMMARY text (FILE adapter | MISSING reason) [PYTHON interpreter] [FAMILY])
# FILE is relative to the manifest. A FAMILY is run as NAME:VARIANT.
function(mxconform_list_target name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "FAMILY" "SUMMARY;FILE;MISSING;PYTHON" "")
  set(manifest "{}")
  foreach(key IN ITEMS summary file missing python)
    string(TOUPPER ${key} keyword)
    string(JSON manifest SET "${manifest}" ${key} "\"${arg_${keyword}}\"")
  endforeach()
  string(TOLOWER ${arg_FAMILY} family)
  string(JSON manifest SET "${manifest}" family ${family})
  file(GENERATE OUTPUT "${MXCONFORM_TARGET_DIR}/${name}.json" CONTENT "${manifest}\n")
endfunction()

# mxconform_add_target(NAME SUMMARY text [FAMILY] SOURCES file...) builds the CMake target adapter-NAME.
function(mxconform_add_target name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES")
  add_library(adapter-${name} MODULE ${arg_SOURCES})
  target_link_libraries(adapter-${name} PRIVATE mxconform::adapter)
  set_target_properties(adapter-${name} PROPERTIES
    PREFIX "" OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY "${MXCONFORM_TARGET_DIR}")
  mxconform_list_target(${name} FILE ${name}.so ${arg_UNPARSED_ARGUMENTS})
endfunction()
