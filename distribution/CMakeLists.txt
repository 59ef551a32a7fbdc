# What is installed besides the targets, and the packages made of it. docs/installing.md is the manual.
include(CMakePackageConfigHelpers)

# The build folder holds the CMake package too, for -Dmxconform_DIR=BUILD.
set(package "${PROJECT_BINARY_DIR}/lib/cmake/mxconform")
configure_file(mxconform-config.cmake "${package}/mxconform-config.cmake" COPYONLY)
configure_file(../cmake/conformance.cmake "${package}/conformance.cmake" COPYONLY)
write_basic_package_version_file("${package}/mxconform-config-version.cmake"
  COMPATIBILITY SameMajorVersion)
foreach(file IN ITEMS mxconform-config.cmake mxconform-config-version.cmake)
  file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/${file}" @ONLY
    CONTENT "include(\"\${CMAKE_CURRENT_LIST_DIR}/lib/cmake/mxconform/@file@\")\n")
endforeach()

if(NOT MXCONFORM_INSTALL)
  return()
endif()

add_custom_command(OUTPUT mxconform.1 COMMAND mxconform --man-page > mxconform.1 DEPENDS mxconform)
add_custom_target(mxconform_man_page ALL DEPENDS mxconform.1)
add_dependencies(mxconform_installable mxconform mxconform_man_page)
configure_file(mxconform.pc.in mxconform.pc @ONLY)

# Not GNUInstallDirs: the program finds its files by this layout.
install(TARGETS mxconform DESTINATION bin)
install(TARGETS mxconform_worker DESTINATION lib/mxconform)
install(DIRECTORY ../adapters/include/ DESTINATION include)
install(DIRECTORY "${package}" DESTINATION lib/cmake)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/mxconform.pc" DESTINATION lib/pkgconfig)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/mxconform.1" DESTINATION share/man/man1)
install(FILES completion/mxconform.bash DESTINATION share/bash-completion/completions
  RENAME mxconform)
install(FILES completion/_mxconform DESTINATION share/zsh/vendor-completions)
install(FILES completion/mxconform.fish DESTINATION share/fish/vendor_completions.d)

file(GLOB front_pages ../*.md)
install(FILES ${front_pages} DESTINATION share/doc/mxconform)
install(FILES ../LICENSE DESTINATION share/doc/mxconform RENAME copyright)
# These are compiled into the program, and ask that their notices go with it.
foreach(library IN ITEMS libcli11 libhwy librapidcheck libxxhash nlohmann-json3)
  install(FILES /usr/share/doc/${library}-dev/copyright OPTIONAL
    DESTINATION share/doc/mxconform RENAME ${library}.copyright)
endforeach()
install(DIRECTORY ../docs ../examples DESTINATION share/doc/mxconform USE_SOURCE_PERMISSIONS
  ${MXCONFORM_NOT_SOURCE})

# The project that builds the targets that are installed as source.
install(FILES native_targets.cmake DESTINATION share/mxconform RENAME CMakeLists.txt)
install(DIRECTORY ../cmake DESTINATION share/mxconform)
install(DIRECTORY ../adapters/include ../adapters/device DESTINATION share/mxconform/adapters
  ${MXCONFORM_NOT_SOURCE} PATTERN *_test.cpp EXCLUDE PATTERN on_cpu EXCLUDE)
install(FILES ../adapters/lanes.hpp DESTINATION share/mxconform/adapters)

install(CODE "set(program [[$<TARGET_FILE:mxconform>]])" SCRIPT bundle_libraries.cmake
  COMPONENT libraries)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB TGZ)
  set(CPACK_VERBATIM_VARIABLES ON)
  set(CPACK_PROJECT_CONFIG_FILE "${CMAKE_CURRENT_SOURCE_DIR}/cpack_options.cmake")
  set(CPACK_PACKAGE_FILE_NAME "mxconform-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}")
  set(CPACK_PACKAGE_CONTACT "The mxconform authors")
  set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "conformance suite for OCP Microscaling (MX) formats")
  set(CPACK_PACKAGE_DESCRIPTION "Judges a library, an instruction or a kernel against an exact oracle,
and says which inputs are wrong and which clause that breaks.")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "python3 (>= 3.10), python3-numpy")
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cmake, g++")
  set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA "${CMAKE_CURRENT_SOURCE_DIR}/prerm")
  include(CPack)
endif()
