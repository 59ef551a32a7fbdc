#!/bin/sh
# Builds adapter.so. Arguments go to the compiler: give it the flags that your code ships with.
set -e
here=$(dirname "$0")
${CXX:-c++} -std=c++17 -O2 -shared -fPIC -I @HEADERS@ \
  "$here/adapter.cpp" -o "$here/adapter.so" "$@"
