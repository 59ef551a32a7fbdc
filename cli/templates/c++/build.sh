#!/bin/sh
# Builds adapter.so. Arguments go to the compiler: give it the flags that your code ships with.
set -e
here=$(dirname "$0")
rm -f "$here/adapter.so" # or a failed build would leave the old one to be tested
headers=@HEADERS@
[ -d "$headers" ] || headers=$(dirname "$(readlink -f "$(command -v mxconform)")")/../include
${CXX:-c++} -std=c++17 -O2 -shared -fPIC -I "$headers" \
  "$here/adapter.cpp" -o "$here/adapter.so" "$@"
