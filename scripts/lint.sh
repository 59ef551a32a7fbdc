#!/usr/bin/env bash
# The format checks and linters, on all code: lint.sh BUILD_FOLDER, after a build.
set -euo pipefail

build=$1
tools=${MXCONFORM_SDK_DIR:-.sdk}/linters

git ls-files -z '*.cpp' '*.hpp' '*.h' '*.cu' '*.cuh' '*.hip' |
  xargs -0 "$tools/bin/clang-format" --dry-run --Werror
"$tools/python/bin/ruff" format --check
"$tools/python/bin/ruff" check
"$tools/mypy/bin/mypy"

# Targets that another compiler builds lint themselves.
cmake --build "$build" --target help | sed -nE 's/^(lint-[[:alnum:]_-]+):.*/\1/p' |
  xargs -r cmake --build "$build" --target
# The build's -Werror is for its own compiler; clang would apply it to libstdc++'s headers.
python3 "$tools/bin/run-clang-tidy" -quiet -clang-tidy-binary "$tools/bin/clang-tidy" -p "$build" \
  -hide-progress -extra-arg=-Wno-error
