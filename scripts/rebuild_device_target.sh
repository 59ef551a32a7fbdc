#!/usr/bin/env bash
# In the folder that `make portable` writes: rebuilds a device target with this machine's compiler.
#
#   scripts/rebuild_device_target.sh cuda ARCHITECTURE    such as 90a or 103a; NVCC names the compiler
#   scripts/rebuild_device_target.sh hip ARCHITECTURE     gfx942 or gfx950; HIPCC names the compiler
set -euo pipefail

case $#:${1:-} in
2:cuda)
  compile=("${NVCC:-nvcc}" -std=c++17 -O1 "-gencode=arch=compute_$2,code=sm_$2"
    "-Xcompiler=-fPIC,-fvisibility=hidden")
  link=("${compile[@]}" -ldl)
  extension=cu
  ;;
2:hip)
  compile=("${HIPCC:-hipcc}" -std=c++20 -O2 "--offload-arch=$2" -fPIC -fvisibility=hidden)
  link=("${HIPCC:-hipcc}")
  extension=hip
  ;;
*)
  echo "usage: $0 cuda|hip ARCHITECTURE" >&2
  exit 2
  ;;
esac

cd "$(dirname "$(realpath "$0")")/.."
manifest=lib/mxconform/$1.json
if [[ ! -f $manifest ]]; then
  echo "$0: there is no $manifest; run this in the folder that 'make portable' writes" >&2
  exit 2
fi
objects=$(mktemp -d)
trap 'rm -rf "$objects"' EXIT

mkdir -p "$objects"/adapters/{"$1",device}
printf '%s\n' "adapters/$1"/*."$extension" adapters/device/tile.cpp |
  xargs -P "$(nproc)" -I{} "${compile[@]}" -I adapters/include -I adapters -c {} -o "$objects/{}.o"
"${link[@]}" -shared "$objects"/adapters/*/*.o -o "lib/mxconform/$1.so"
sed -i -E 's/("file" *: *)".*"/\1"'"$1"'.so"/; s/("missing" *: *)".*"/\1""/' "$manifest"
