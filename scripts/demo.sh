#!/usr/bin/env bash
# Tests a right, a faulty and, if it is installed, a real implementation: demo.sh BUILD_FOLDER
set -euo pipefail

targets=(reference faulty:ties-away)
if [[ -f $1/lib/mxconform/cuda-host.so ]]; then
  targets+=(cuda-host)
else
  echo "To test NVIDIA's headers too, first run: make sdks SDKS=cuda-host"
fi

status=0
"$1/bin/mxconform" run "${targets[@]}" --only 'encode/f32/e2m1/sat' --out "$1/demo" || status=$?
# The faulty target is there to fail.
((status == 1))
