# Builds CUDA and HIP sources. CMake 3.25's own support knows neither architectures such as sm_90a
# nor a HIP compiler without ROCm.
include_guard(GLOBAL)

# mxconform_compile_for_device(OBJECTS SOURCES file... COMMAND compiler flag...)
function(mxconform_compile_for_device objects)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;COMMAND")
  set(adapters "${PROJECT_SOURCE_DIR}/adapters")
  list(GET arg_COMMAND 0 compiler)
  set(compiled "")
  foreach(source IN LISTS arg_SOURCES)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    cmake_path(GET source FILENAME name)
    set(object "${CMAKE_CURRENT_BINARY_DIR}/${name}.o")
    add_custom_command(OUTPUT "${object}"
      COMMAND ${CMAKE_CXX_COMPILER_LAUNCHER} ${arg_COMMAND} "-I${adapters}/include" "-I${adapters}"
        -MD -MF "${object}.d" -c "${source}" -o "${object}"
      DEPENDS "${source}" "${compiler}" DEPFILE "${object}.d" VERBATIM)
    list(APPEND compiled "${object}")
  endforeach()
  set(${objects} "${compiled}" PARENT_SCOPE)
endfunction()

# mxconform_add_route_list(NAME OBJECTS file... LIBRARIES library...)
# builds tests/NAME-routes, which prints the target's claims for the disassembly tests.
function(mxconform_add_route_list name)
  if(NOT MXCONFORM_TESTS)
    return()
  endif()
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "OBJECTS;LIBRARIES")
  add_executable(${name}-routes "${PROJECT_SOURCE_DIR}/adapters/device/list_routes.cpp"
    ${arg_OBJECTS})
  target_link_libraries(${name}-routes PRIVATE device-tiles ${arg_LIBRARIES})
  set_target_properties(${name}-routes PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
  # It shares the adapter's objects, and two targets must not make one file at once.
  add_dependencies(${name}-routes adapter-${name})
endfunction()
