"""Python adapters, run by the program as a user would."""

import os
import sys
from pathlib import Path
from textwrap import dedent

import pytest
from conftest import BUILD, ROOT

TORCH_PYTHON = ROOT / ".sdk/torch/bin/python3"
needs_torch = pytest.mark.skipif(
    not TORCH_PYTHON.exists() and os.environ.get("MXCONFORM_REQUIRE_SDKS") != "1",
    reason="run: make sdks SDKS=torch",
)

PREAMBLE = """\
import mxconform, numpy as np
adapter = mxconform.Adapter("mine", "1.4")
def to_f16(codes):
    return (codes.astype(np.uint16) << 8).view(np.float16)
"""
# Makes the CPU a device with memory of its own, so that operands must travel both ways.
TORCH_PREAMBLE = """\
import functools, mxconform, torch
torch.Tensor.to = functools.partialmethod(torch.Tensor.to, copy=True)
adapter = mxconform.Adapter("mine", "1.4", device="cpu")
def to_f16(codes):
    return (codes.short() << 8).view(torch.float16)
"""
DECODE = "decode/e5m2/f16"
EVERY_KIND = [
    "encode/f64/e4m3/sat",
    "encode/bf16/e2m1/sat:round=stochastic",
    "decode/e4m3/bf16",
    "scaled-encode/f16/e2m1/sat:scale=f32",
    "pack/e2m1:axis=0",
    "unpack/e2m3",
    "quantize/bf16/e2m1/floor:pack=low-first:scales=cublas:amax=f32:reciprocal=f32",
    "quantize/f32/nvfp4/nearest:tensor-scale=f32",
    "dequantize/e2m1/f16:axis=0",
    "affine/f32/uint8",
    "dot/e2m1/e2m1/f32:addend=f32:b-scales=none",
    "gemm/bf16/e2m1/f16:b-scales=zz:addend=bf16",
]


@pytest.fixture
def run_file(mxconform):
    """Runs tier quick with the environment of `python` active."""

    def run(file, *options, python=sys.executable, **variables):
        path = f"{Path(python).parent}{os.pathsep}{os.environ['PATH']}"
        environment = os.environ | {"PATH": path} | variables
        return mxconform("run", file, "--tier", "quick", "--jobs", 1, *options, env=environment)

    return run


@pytest.fixture
def run_source(run_file, tmp_path):
    def run(source, *options, preamble=PREAMBLE, **settings):
        (tmp_path / "mine.py").write_text(preamble + dedent(source))
        return run_file("mine.py", *options, **settings)

    return run


def error_of(outcome):
    assert outcome.status == 3, outcome.stdout + outcome.stderr
    (case,) = outcome.result["cases"]
    assert case["verdict"] == "error"
    return case["errors"][0]["message"]


def assert_passed(outcome, operations):
    assert outcome.status == 0, outcome.stdout + outcome.stderr
    cases = outcome.result["cases"]
    assert {case["operation"] for case in cases if case["checked"]} == set(operations)


def test_the_numpy_example_passes(run_file):
    assert_passed(
        run_file(ROOT / "examples/python/numpy_casts.py"), ["encode/f16/e5m2/ovf", DECODE]
    )


@needs_torch
def test_the_pytorch_example_passes(run_file):
    assert_passed(
        run_file(ROOT / "examples/python/torch_kernels.py", python=TORCH_PYTHON),
        [
            "quantize/bf16/e2m1/floor:pack=low-first",
            "gemm/e2m1/e2m1/f32:a-pack=low-first:b-pack=low-first",
        ],
    )


@pytest.mark.parametrize(
    "settings",
    [
        pytest.param({}, id="numpy"),
        pytest.param({"python": TORCH_PYTHON, "DEVICE": "cpu"}, id="torch", marks=needs_torch),
    ],
)
def test_every_kind_of_operation_gets_its_operands(run_file, settings):
    outcome = run_file(
        ROOT / "tests/python_forwarder.py",
        OPERATIONS=" ".join(EVERY_KIND),
        REFERENCE=str(BUILD / "lib/mxconform/reference.so"),
        **settings,
    )
    assert_passed(outcome, EVERY_KIND)


def test_a_wrong_result_fails_with_its_input(run_source):
    outcome = run_source(f'adapter.add("{DECODE}")(lambda c: to_f16(np.where(c == 0x3C, 0, c)))')
    assert outcome.status == 1
    (finding,) = outcome.case("every-code")["findings"]
    assert (finding["count"], finding["input"]) == (1, "0x3c")


def test_limits_are_judged_only_where_given(run_source):
    outcome = run_source("""
        adapter.add("limits/e4m3")(lambda: mxconform.Limits(largest=448, has_infinity=False))
        adapter.add("limits/e5m2")(lambda: mxconform.Limits(largest=np.float16(65504)))
    """)
    verdicts = {case["operation"]: case["verdict"] for case in outcome.result["cases"]}
    assert verdicts == {"limits/e4m3": "pass", "limits/e5m2": "fail"}


def test_declarations_reach_the_result(run_source):
    outcome = run_source(f"""
        adapter.add("{DECODE}", batch=512, in_hardware=False)(to_f16)
        adapter.not_offered("decode/e2m1/f32", "needs version 2")
        adapter.fact("answer", 42)
    """)
    target = outcome.result["target"]
    offered, missing = target["operations"]
    assert (target["name"], target["version"]) == ("mine", "1.4")
    assert dict(target["facts"])["answer"] == "42"
    assert (offered["batch"], offered["engine"]) == (512, "software")
    assert missing["not_offered"] == "needs version 2"


def test_declared_shapes_are_kept(run_source):
    outcome = run_source("""
        @adapter.add("pack/e2m1", rows=(4, 16), length=32, contiguous=True, aligned=16)
        def pack(codes):
            rows, length = codes.shape
            assert rows % 4 == 0 and rows <= 16 and length % 32 == 0
            assert codes.flags.c_contiguous and codes.ctypes.data % 16 == 0
            return codes[:, ::2] | codes[:, 1::2] << 4
    """)
    assert_passed(outcome, ["pack/e2m1"])


def test_a_layout_of_ones_own_is_read_through_its_index_function(run_source):
    outcome = run_source("""
        VALUES = np.array([0, 0.5, 1, 1.5, 2, 3, 4, 6, -0.0, -0.5, -1, -1.5, -2, -3, -4, -6])
        POWERS = np.append(2.0 ** np.arange(-127, 128), np.nan)

        def by_columns(row, block, rows, blocks):
            return block * rows + row

        @adapter.add("dequantize/e2m1/f32:scales=own", length=32, scale_offset=by_columns)
        def dequantize(scales, codes):
            scales = scales.reshape(-1, len(codes)).T
            return (VALUES[codes] * POWERS[scales].repeat(32, 1)).astype(np.float32)
    """)
    assert_passed(outcome, ["dequantize/e2m1/f32:scales=own"])


def test_a_file_imports_its_neighbours_and_runs_on_one_thread(run_source, tmp_path):
    (tmp_path / "neighbour.py").write_text("import os; threads = os.environ['OMP_NUM_THREADS']")
    outcome = run_source(
        f"""
        import neighbour
        print("threads:", neighbour.threads)
        adapter.add("{DECODE}")(to_f16)
        if __name__ == "__main__":
            raise SystemExit(9)
        """,
        OMP_NUM_THREADS="8",
    )
    assert_passed(outcome, [DECODE])
    assert "threads: 1" in outcome.stderr


@pytest.mark.parametrize(
    ("result", "remedy"),
    [
        ("to_f16(codes).astype(np.float32)", "of type float32; return float16 or uint16"),
        ("to_f16(codes).astype('>f2')", "of type >f2; return float16 or uint16"),
        ("np.append(to_f16(codes), to_f16(codes))", "; return the shape ("),
        ("to_f16(codes)[:, None]", "; return the shape ("),
        ("list(to_f16(codes))", "as list; return a numpy.ndarray"),
        ("None", "returned nothing; return (values)"),
        ("(codes, codes)", "returned 2 result(s); return (values)"),
    ],
)
def test_a_misfit_result_names_the_operation_and_the_remedy(run_source, result, remedy):
    outcome = run_source(f'adapter.add("{DECODE}")(lambda codes: {result})', "--case", "every-code")
    message = error_of(outcome)
    assert DECODE in message and remedy in message and "Traceback" not in message


@pytest.mark.parametrize("error", ["ValueError('no 7')", "SystemExit(0)", "KeyboardInterrupt()"])
def test_an_exception_is_an_error_with_the_users_traceback(run_source, error):
    source = f"""
        @adapter.add("{DECODE}")
        def decode(codes):
            if 7 in codes:
                raise {error}
            return to_f16(codes)
    """
    outcome = run_source(source, "--case", "every-code")
    message = error_of(outcome)
    assert 'mine.py", line 9, in decode' in message and f"raise {error}" in message
    assert "calls.py" not in message
    assert int(outcome.case("every-code")["errors"][0]["input"], 16) == 7


def test_an_exception_under_another_rounding_mode_is_a_recorded_choice(run_source):
    source = f"""
        @adapter.add("{DECODE}")
        def decode(codes):
            assert np.float32(1) + np.float32(2**-30) == 1, "rounds up"
            return to_f16(codes)
    """
    case = run_source(source, "--case", "float-state", "--strict").case("float-state")
    assert case["verdict"] == "pass"
    assert list(case["choices"]["results change with the host's"]["values"]) == ["rounding mode"]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("import no_such_library", "cannot import no_such_library; install it there"),
        ("from numpy import no_such_name", "ImportError: cannot import name 'no_such_name'"),
        ("def broken(:", 'mine.py", line 5'),
        ("raise SystemExit(0)", "SystemExit"),
        ("raise mxconform.Unavailable('needs a licence; set KEY')", "needs a licence; set KEY"),
        ("del adapter", "has 0 adapters; make exactly one"),
        ("other = mxconform.Adapter('other', '1')", "has 2 adapters; make exactly one"),
        ("adapter.add(to_f16)", "name the operation"),
        ("adapter.add('pack/e2m1', rows=-1)", "pack/e2m1: rows takes 0 to"),
        ("adapter.add('dequantize/e2m1/f32')(to_f16)", "the function must take (scales, codes)"),
        (f"adapter.add('{DECODE}')(lambda codes, out: 0)", "put them after a *"),
    ],
)
def test_a_file_that_cannot_load_says_why(run_source, source, expected):
    outcome = run_source(source)
    assert outcome.status == 3
    assert expected in outcome.stderr


def test_a_malformed_operation_is_bad_input(run_source):
    outcome = run_source("adapter.add('decode/e5m2')(to_f16)")
    assert outcome.status == 2
    assert "write it like decode/e4m3/f32" in outcome.stderr


@needs_torch
def test_a_kernels_stray_and_missing_writes_come_back_from_its_device(run_source):
    source = f"""
        @adapter.add("{DECODE}:as=right")
        def right(codes, *, out):
            assert out.dtype == torch.float16
            out.copy_(to_f16(codes))

        adapter.add("{DECODE}:as=returned")(to_f16)

        @adapter.add("{DECODE}:as=overrun")
        def overrun(codes, *, out):
            out.as_strided((len(out) + 1,), (1,)).zero_()
            right(codes, out=out)

        @adapter.add("{DECODE}:as=short")
        def short(codes, *, out):
            right(codes[:-1], out=out[:-1])
    """
    outcome = run_source(source, "--case", "tails", preamble=TORCH_PREAMBLE, python=TORCH_PYTHON)
    verdicts = [case["verdict"] for case in outcome.result["cases"]]
    assert verdicts == ["pass", "pass", "fail", "fail"]


@needs_torch
def test_a_missing_device_is_unavailable(run_source):
    source = "import mxconform; adapter = mxconform.Adapter('mine', '1', device='cuda:99')"
    outcome = run_source(source, preamble="", python=TORCH_PYTHON)
    assert outcome.status == 3
    assert "has no device 'cuda:99'" in outcome.stderr
