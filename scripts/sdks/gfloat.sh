# shellcheck shell=bash disable=SC2034,SC2154
# gfloat, over this machine's Python.
install_sdk() {
  python_environment python3 gfloat==0.5.2 numpy==2.4.6 array-api-compat==1.16.0 \
    more-itertools==11.2.1
}
