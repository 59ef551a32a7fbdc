# How everything under this project's folder is compiled.
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_CXX_FLAGS_RELEASE "-O2")
else()
  # The including project's flags are for its own code: -O0 would slow a run and -ffast-math could
  # change a verdict. Those of the toolchain file and of CXXFLAGS stay.
  set(CMAKE_CXX_FLAGS "${CMAKE_CXX_FLAGS_INIT} -O2")
  foreach(configuration IN LISTS CMAKE_BUILD_TYPE CMAKE_CONFIGURATION_TYPES)
    string(TOUPPER ${configuration} configuration)
    set(CMAKE_CXX_FLAGS_${configuration} "")
  endforeach()
  set_directory_properties(PROPERTIES COMPILE_OPTIONS "" COMPILE_DEFINITIONS "" LINK_OPTIONS "")
endif()
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  # It blames each caller of stable_sort for what libstdc++ 12 calls inside.
  add_compile_options(-Wno-deprecated-declarations)
endif()
