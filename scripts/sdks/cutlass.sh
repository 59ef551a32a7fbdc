# shellcheck shell=bash disable=SC2034,SC2154
# CUTLASS's headers.
needs=(cuda-host)
install_sdk() {
  from_conda_forge --no-deps 'cutlass==4.3.5'
}
