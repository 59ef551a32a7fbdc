#!/bin/sh
# Builds adapter.so for this machine's GPU, or for another: GPU_ARCH=sm_100a. Arguments go to nvcc.
set -e
here=$(dirname "$0")
nvcc -std=c++17 -O2 --extended-lambda -arch="${GPU_ARCH:-native}" -shared -Xcompiler -fPIC \
  -I @HEADERS@ "$here/adapter.cu" -o "$here/adapter.so" "$@"
