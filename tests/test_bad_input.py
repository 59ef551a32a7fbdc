"""Each kind of bad usage or bad adapter gets one line that names the cause."""

import os

import pytest

# Chooses what is wrong with it from the environment, so that one compilation serves every test.
C_ADAPTER = """
#include <mxconform/adapter.h>
#include <stdlib.h>
#include <string.h>
static const char* nothing(void* context, const mxconform_call* call) { return NULL; }
const mxconform_adapter* mxconform_entry(const mxconform_request* request) {
  static mxconform_operation operations[2];
  static mxconform_adapter adapter = {MXCONFORM_ABI_VERSION, "c", "1", .operations = operations};
  if (getenv("ABI")) adapter.abi_version = atoi(getenv("ABI"));
  if (getenv("CRASH")) __builtin_trap();
  for (char* name = strtok(getenv("NAMES"), " "); name; name = strtok(NULL, " ")) {
    operations[adapter.operation_count++] =
        (mxconform_operation){name, .signature = getenv("SIGNATURE"), .run = nothing};
  }
  return &adapter;
}
"""


@pytest.fixture(scope="module")
def adapter(compile_adapter):
    return compile_adapter(C_ADAPTER, language="c")


def assert_one_line(outcome, status, words):
    assert outcome.status == status
    assert outcome.stderr.count("\n") == 1
    assert words in outcome.stderr
    assert not (outcome.out / "result.json").exists()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("", "name a command"),
        ("rnu reference", "did you mean 'run'?"),
        ("run refrence", "did you mean 'reference'?"),
        ("run faulty:ties-awya", "did you mean 'ties-away'?"),
        ("run faulty", "faulty:NAME"),
        ("run ./none.so", "./none.so: no such file"),
        ("run /tmp", "not a file"),
        ("run reference --teir=quick", "did you mean '--tier'?"),
        ("run reference --teir quick", "did you mean '--tier'?"),
        ("run reference --tier quik", "did you mean 'quick'?"),
        ("run reference --jobs 0", "--jobs takes a number from 1"),
        ("run reference --seed -1", "--seed takes a number from 0"),
        ("run reference --timeout nan", "--timeout takes a number"),
        ("run reference --device 1", "--device 1"),
        ("run reference --only encode/f32/e4m4/sat", "did you mean 'e4m3'?"),
        ("run faulty:ties-away --only encode/f32/e2m3/sat", "did you mean 'encode/f32/e2m1/sat'?"),
        ("run reference --only limits/* --only *e9m9*", "'*e9m9*' matches no operation"),
        ("run reference --only limits/* --case constnats", "did you mean 'constants'?"),
        ("run faulty:ties-away --tier quick --case every-input", "no case at tier quick"),
        ("run faulty:ties-away --case lanes --index 64", "the indices 0 to 63"),
        ("run reference --only decode/e2m1/f32 --input 0x1f", "does not fit e2m1 (4 bits)"),
        ("run reference --only decode/e2m1/f32 --input 1.5", "not a bit pattern"),
        ("run reference --out /proc/none", "--out /proc/none"),
        ("explain encode/f32/e2m1/ovf 1", "use sat"),
        ("explain encode/f32/e2m1/sat one", "'one' is neither a number"),
        ("explain encode/f32/e2m1/sat", "at least one value"),
    ],
)
def test_bad_usage_is_refused(mxconform, arguments, words):
    assert_one_line(mxconform(*arguments.split()), 2, words)


def test_a_file_that_is_no_adapter_is_refused(mxconform, compile_adapter, tmp_path):
    (tmp_path / "notes.so").write_text("not a library")
    assert_one_line(mxconform("run", "notes.so"), 2, "cannot be loaded as a shared library")
    library = compile_adapter("int unrelated;", language="c")
    assert_one_line(mxconform("run", library), 2, "exports no mxconform_entry")


@pytest.mark.parametrize(
    ("environment", "status", "words"),
    [
        ({"ABI": "7"}, 2, "ABI version 7"),
        ({"NAMES": ""}, 3, "offers no operation"),
        ({"CRASH": "1"}, 3, "while loading, it crashed"),
        ({"NAMES": "limits/e4m3 limits/e4m3"}, 2, "'limits/e4m3' is registered twice"),
        ({"NAMES": "pack/e2m1:as=a:axis=0 pack/e2m1:axis=0:as=a"}, 2, "registered twice"),
        ({"NAMES": "encode/f32/e2m1/ovf"}, 2, "operation 'encode/f32/e2m1/ovf'"),
        ({"NAMES": "quantize/f32/e4m3/any:pack=dense"}, 2, "dense packs 6-bit codes"),
        ({"NAMES": "dequantize/e2m1/f32:scales=nvidia"}, 2, "unknown scales value 'nvidia'"),
        ({"NAMES": "dequantize/e2m1/f32:scales=own"}, 2, "needs a scale_offset"),
        ({"NAMES": "decode/e2m1/f16", "SIGNATURE": "value u8 -> f32"}, 2, "'value u8 -> u16'"),
    ],
)
def test_a_bad_adapter_is_refused(mxconform, adapter, environment, status, words):
    outcome = mxconform("run", adapter, env=os.environ | {"NAMES": "limits/e4m3", **environment})
    assert_one_line(outcome, status, words)


@pytest.mark.parametrize(
    "operation",
    [
        "encode/f16/e4m3/sat",
        "decode/e2m1/f32",
        "limits/e4m3",
        "scaled-encode/f32/int8/sat",
        "pack/e2m1",
        "unpack/e3m2",
        "quantize/f32/e4m3/any",
        "dequantize/int8/bf16",
        "affine/f32/uint8",
        "dot/e4m3/e2m1/f32",
        "gemm/e4m3/e2m1/f32",
    ],
)
def test_a_target_that_writes_nothing_does_not_pass(mxconform, adapter, operation):
    outcome = mxconform("run", adapter, "--tier", "quick", env=os.environ | {"NAMES": operation})
    assert outcome.status == (3 if operation.startswith("limits") else 1)
