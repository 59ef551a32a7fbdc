# shellcheck shell=bash disable=SC2034,SC2154
# HIP's headers, in usr/include.
needs=(clang)
install_sdk() {
  from_debian_experimental 'libamdhip64-dev=7.2.4-1~exp2'
}
