# CPack reads this once for each kind of package.
if(CPACK_GENERATOR STREQUAL "DEB")
  # Without the bundled libraries: the package depends on Debian's.
  list(TRANSFORM CPACK_INSTALL_CMAKE_PROJECTS REPLACE "^ALL$" "program")
endif()
