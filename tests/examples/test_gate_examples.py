"""The projects in examples/gate, built and run as their users would."""

import os
import shutil
import subprocess
import sys

import pytest
from conftest import BUILD, PROGRAM, ROOT


def run(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)


@pytest.fixture
def examples(tmp_path):
    return shutil.copytree(ROOT / "examples", tmp_path / "user's examples") / "gate"


def build(project):
    folder = project / "build"
    for arguments in [
        ["-G", "Ninja", "-S", project, "-B", folder, f"-Dmxconform_DIR={BUILD}"],
        ["--build", folder, "-j1"],
    ]:
        done = run("cmake", *arguments)
        assert done.returncode == 0, done.stdout + done.stderr
    return folder


def ctest(folder):
    return run("ctest", "--test-dir", folder, "--output-on-failure")


def edit(path, old, new):
    path.write_text(path.read_text().replace(old, new))


def test_the_cmake_function_adds_a_test_that_holds_to_the_baseline(examples):
    folder = build(examples / "cmake")
    assert "0 tests failed out of 1" in ctest(folder).stdout
    edit(examples / "tiny_fp4/known.toml", "count = 8,", "count = 7,")
    assert "1 tests failed out of 1" in ctest(folder).stdout
    run("cmake", "--build", folder, "--target", "conformance-update-baseline")
    assert ctest(folder).returncode == 0


def test_googletest_gets_a_test_for_each_operation_even_a_lost_one(examples):
    folder = build(examples / "googletest")
    assert "0 tests failed out of 2" in ctest(folder).stdout

    baseline = examples / "tiny_fp4/known.toml"
    edit(baseline, "count = 8,", "count = 7,")
    edit(baseline, '"decode/e2m1/f32"', '"decode/e2m1/f16"')
    output = run(folder / "conformance_test", cwd=folder).stdout
    assert "OK ] Conformance.decode_e2m1_f32" in output
    assert "FAILED  ] Conformance.decode_e2m1_f16" in output
    assert "FAILED  ] Conformance.encode_bf16_e2m1_sat" in output
    assert "0.25 (0x3e80) gave 0x1" in output

    (folder / "libadapter.so").unlink()
    assert "FAILED  ] Conformance.target_loads" in run(folder / "conformance_test").stdout


def test_pytest_gets_a_test_for_each_operation(examples):
    def pytest_output():
        command = [sys.executable, "-m", "pytest", "-v", f"--mxconform={PROGRAM}"]
        environment = os.environ | {"PYTHONPATH": str(ROOT / "python")}
        return run(*command, cwd=examples / "pytest", env=environment).stdout

    adapter = examples.parent / "python/numpy_casts.py"
    assert "2 passed" in pytest_output()
    edit(adapter, "0x7F + odd", "0x80")
    output = pytest_output()
    assert "test_conformance[encode/f16/e5m2/ovf] FAILED" in output
    assert "test_conformance[decode/e5m2/f16] PASSED" in output
    assert "rounding ties away from zero" in output
    adapter.unlink()
    assert "numpy_casts.py: no such file" in pytest_output()
