#!/bin/sh
# Builds adapter.so for this machine's GPU, or for another: GPU_ARCH=sm_100a. Arguments go to nvcc.
set -e
here=$(dirname "$0")
rm -f "$here/adapter.so" # or a failed build would leave the old one to be tested
headers=@HEADERS@
[ -d "$headers" ] || headers=$(dirname "$(readlink -f "$(command -v mxconform)")")/../include
nvcc -std=c++17 -O2 --extended-lambda -arch="${GPU_ARCH:-native}" -shared -Xcompiler -fPIC \
  -I "$headers" "$here/adapter.cu" -o "$here/adapter.so" "$@"
