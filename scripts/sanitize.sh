#!/usr/bin/env bash
# Builds with Clang's sanitizers and runs the tests: sanitize.sh BUILD_FOLDER.
set -euo pipefail
cd "$(dirname "$0")/.."

build=$(realpath -m "$1")
jobs=${JOBS:-$(nproc)}
cmake -S . -B "$build" -G Ninja -DCMAKE_C_COMPILER=clang-19 -DCMAKE_CXX_COMPILER=clang++-19 \
  -DCMAKE_COMPILE_WARNING_AS_ERROR=ON -DMXCONFORM_SANITIZE=ON -DMXCONFORM_SDK_DIR="$build/no-sdks"
cmake --build "$build" -j "$jobs" --target all bench/all

# Reports go to files: a worker's would otherwise pass for the target's crash. A planted crash is a
# SIGSEGV or a SIGILL, and a failed assertion a SIGABRT.
reports=$build/sanitizer-reports
export ASAN_OPTIONS="log_path='$reports/asan':handle_segv=0:handle_sigill=0:handle_abort=1"
export UBSAN_OPTIONS="log_path='$reports/ubsan':print_stacktrace=1"
export MXCONFORM_BUILD=$build
unset MXCONFORM_REQUIRE_SDKS

empty_reports() { rm -rf "$reports" && mkdir "$reports"; }

empty_reports
"$build/bin/mxconform" run "$build/libsanitizer-canary.so" --case every-code \
  --out "$build/canary-results" &>/dev/null || true
for words in heap-buffer-overflow ABRT 'shift exponent'; do
  grep -rqF "$words" "$reports" || { echo "The canary left no report of: $words" >&2 && exit 1; }
done
empty_reports

each() { for parameter in "${@:2}"; do echo "$1[$parameter]"; done; }
mapfile -t native < <(
  printf '%s\n' test_{bad_input,explain_and_list,gate,report_files,workers}.py
  printf '%s\n' test_{long_sums,products,released,saved_results}.py journals/test_{resume,shards}.py
  echo test_own_targets.py::test_the_reference_passes_without_a_warning
  each test_own_targets.py::test_a_fault_is_caught_in_each_operation_and_at_its_level \
    ties-away double-round-f32 high-bits-set noise int8-two-minimums max-one-short \
    writes-past-output writes-before-output writes-input long-sum-loses-block \
    scale-always-nan amax-output-bf16 affine-symmetric nibbles-swapped \
    tail-writes-past-row k-tail-overread other-model
  each test_own_targets.py::test_a_legal_choice_passes_and_is_recorded \
    nan-payload rule-of-its-own own-layout declared-shapes follows-host-rounding sum-split-bf16
)
# In these, Python loads our libraries, which need the runtime to have come first.
children=test_workers.py::test_a_targets_children_end_with_the_run
mapfile -t in_python < <(
  echo "$children"
  printf '%s\n' test_{python_adapters,tables}.py
  each test_vectors.py::test_a_correct_converter_passes_and_covers_the_plan \
    decode/e5m2/f32 limits/e4m3 pack/e3m2 encode/bf16/int8/sat dequantize/nvfp4/f16:tensor-scale=f32 \
    quantize/f32/e5m2/floor:amax=f32:reciprocal=f32 affine/f32/uint8 dot/bf16/e2m1/bf16:addend=f32
)
# Those that need PyTorch, sweep 2^32 inputs, or repeat at length what the others run.
left_out='not (torch or stray_and_missing or missing_device
  or lower_tier or required_format or killed_ten_times or fills_the_disk or merged_shards_equal
  or tier_full_streams or so_do_those or (writes_nothing and gemm) or (no_mutation and scales))'

status=0
run_pytest() { /usr/bin/python3 -m pytest -n "$jobs" -k "${left_out//$'\n'/}" "${@/#/tests/}"; }
GTEST_FILTER=-Sweep.OneCallCoversEveryFloat ctest --test-dir "$build" --output-on-failure -j "$jobs" ||
  status=1
PYTEST_ADDOPTS="--deselect tests/$children" run_pytest "${native[@]}" || status=1
LD_PRELOAD=$(clang-19 -print-file-name="libclang_rt.asan-$(uname -m).so") \
  ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0 run_pytest "${in_python[@]}" || status=1

echo "Not run under the sanitizers:" \
  "$(find tests -name 'test_*.py' -printf '%P\n' | sort | grep -vxFf <(printf '%s\n' "${native[@]%%::*}" "${in_python[@]%%::*}") | xargs)"
if [[ $(ls "$reports") ]]; then
  tail -vn +1 "$reports"/* >&2
  echo "The sanitizers left reports in $reports" >&2
  exit 1
fi
exit $status
