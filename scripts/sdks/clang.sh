# shellcheck shell=bash disable=SC2034,SC2154
# Compiles HIP, as bin/clang-21. It uses the system's C++ library and linker.
install_sdk() {
  from_conda_forge 'clang-21==21.1.8'
}
