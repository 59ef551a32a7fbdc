#!/usr/bin/env bash
# Copies a build into one folder that runs on a GPU machine with nothing installed but its driver.
#
#   scripts/portable.sh BUILD FOLDER    FOLDER must not exist
set -euo pipefail

if (($# != 2)); then
  echo "usage: $0 BUILD FOLDER" >&2
  exit 2
fi
source=$(dirname "$(dirname "$(realpath "$0")")")
build=$1
folder=$2
targets=$folder/lib/mxconform

mkdir "$folder"
mkdir -p "$folder"/{bin,adapters,docs,examples,scripts} "$targets"
cp "$build/bin/mxconform" "$folder/bin"
shopt -s nullglob extglob
for file in "$build"/bin/bench-@(device); do cp "$file" "$folder/bin"; done
cp -RL "$build"/lib/mxconform/@(cuda|hip|reference|faulty|legal|libmxconform_worker)?(-kernels).@(so|json) \
  "$build/lib/mxconform/python" "$targets"
cmake --install "$build" --component libraries --prefix "$folder" >/dev/null

cp -R "$source"/adapters/{include,device,cuda,hip,triton} "$folder/adapters"
ln -s adapters/include "$folder/include"
cp -R "$source"/examples/{device,python} "$folder/examples"
cp "$source"/docs/*.md "$folder/docs"
cp "$source/scripts/rebuild_device_target.sh" "$folder/scripts"
cp "$source/LICENSE" "$folder"
echo "$folder: $(du -sh "$folder" | cut -f1). There, run: bin/mxconform run cuda --out results"
