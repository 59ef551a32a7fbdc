# Finds what `make sdks` installed, or the user's own copy.
include_guard(GLOBAL)

# mxconform_find_sdk(RESULT NAME [SUBFOLDER folder] [OWN_COPY variable HOLDS file])
# Sets RESULT to the SDK's folder, or to nothing if it is not installed. The next build notices an
# install. OWN_COPY names a cache variable that overrides it, with a folder that holds this file.
function(mxconform_find_sdk result name)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "SUBFOLDER;OWN_COPY;HOLDS" "")
  set(folder "")
  if(arg_OWN_COPY)
    set(${arg_OWN_COPY} "" CACHE PATH "Your own copy of ${name}: the folder with ${arg_HOLDS}")
    set(folder "${${arg_OWN_COPY}}")
  endif()
  if(folder)
    if(NOT EXISTS "${folder}/${arg_HOLDS}")
      message(FATAL_ERROR "${arg_OWN_COPY} is ${folder}, which has no ${arg_HOLDS}. Name the folder "
        "that has, or set it to nothing to use what `make sdks` installs.")
    endif()
  else()
    file(GLOB stamp CONFIGURE_DEPENDS "${MXCONFORM_SDK_DIR}/${name}/.installed")
    if(stamp)
      set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${stamp}")
      # Unpacked files may keep old dates, so a new version must change the compiler's command.
      file(SHA1 "${stamp}" recipe)
      string(MAKE_C_IDENTIFIER "MXCONFORM_SDK_${name}_${recipe}" definition)
      add_compile_definitions(${definition})
      set(folder "${MXCONFORM_SDK_DIR}/${name}")
      if(arg_SUBFOLDER)
        string(APPEND folder "/${arg_SUBFOLDER}")
      endif()
    endif()
  endif()
  set(${result} "${folder}" PARENT_SCOPE)
endfunction()
