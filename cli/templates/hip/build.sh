#!/bin/sh
# Builds adapter.so for this machine's GPU, or for another: GPU_ARCH=gfx950. Arguments go to hipcc.
set -e
here=$(dirname "$0")
hipcc -std=c++17 -O2 --offload-arch="${GPU_ARCH:-native}" -shared -fPIC \
  -I @HEADERS@ "$here/adapter.hip" -o "$here/adapter.so" "$@"
