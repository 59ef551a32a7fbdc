# shellcheck shell=bash disable=SC2034,SC2154
# ml_dtypes, over this machine's Python.
install_sdk() {
  python_environment python3 ml-dtypes==0.6.0 numpy==2.4.6
}
