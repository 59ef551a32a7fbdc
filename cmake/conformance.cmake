# For projects that test themselves with mxconform. docs/gate.md is the manual.

# mxconform_add_adapter(NAME SOURCES file... [LIBRARIES target...]) builds the adapter NAME.
function(mxconform_add_adapter name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  if(arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "${name}: unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  endif()
  add_library(${name} MODULE ${arg_SOURCES})
  target_compile_features(${name} PRIVATE cxx_std_17)
  target_link_libraries(${name} PRIVATE mxconform::adapter ${arg_LIBRARIES})
  add_dependencies(${name} mxconform::mxconform)
endfunction()

# mxconform_add_conformance_test(NAME SOURCES file... [LIBRARIES target...] [BASELINE file]
#                                [OPTIONS option...])
# builds the adapter and adds its run to CTest. With a baseline, NAME-update-baseline rewrites that.
function(mxconform_add_conformance_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "BASELINE" "SOURCES;LIBRARIES;OPTIONS")
  mxconform_add_adapter(${name} ${arg_UNPARSED_ARGUMENTS}
    SOURCES ${arg_SOURCES} LIBRARIES ${arg_LIBRARIES})
  set(run mxconform::mxconform run $<TARGET_FILE:${name}>
    --out "${CMAKE_CURRENT_BINARY_DIR}/${name}-results" ${arg_OPTIONS})
  if(arg_BASELINE)
    get_filename_component(baseline "${arg_BASELINE}" ABSOLUTE)
    list(APPEND run --baseline "${baseline}")
    add_custom_target(${name}-update-baseline COMMAND ${run} --update-baseline VERBATIM)
  endif()
  add_test(NAME ${name} COMMAND ${run})
endfunction()
