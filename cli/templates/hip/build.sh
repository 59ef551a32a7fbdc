#!/bin/sh
# Builds adapter.so for this machine's GPU, or for another: GPU_ARCH=gfx950. Arguments go to hipcc.
set -e
here=$(dirname "$0")
rm -f "$here/adapter.so" # or a failed build would leave the old one to be tested
headers=@HEADERS@
[ -d "$headers" ] || headers=$(dirname "$(readlink -f "$(command -v mxconform)")")/../include
hipcc -std=c++17 -O2 --offload-arch="${GPU_ARCH:-native}" -shared -fPIC \
  -I "$headers" "$here/adapter.hip" -o "$here/adapter.so" "$@"
