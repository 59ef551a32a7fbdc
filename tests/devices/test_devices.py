"""The device targets through the program: without a GPU, and with the CPU in its place."""

import json
import os
import re
import shlex
import subprocess

import pytest
from conftest import BUILD, ROOT
from device_builds import AMD, NO_GPU, NVIDIA, SDK, TARGETS, listed_routes, require

SWEPT = BUILD / "tests" / "swept-target.so"


def every_input(operation):
    return "--only", operation, "--case", "every-input"


def swept(library, variant="", wrong=()):
    return os.environ | {
        "SWEPT_TARGET": str(TARGETS / library),
        "SWEPT_VARIANT": variant,
        "SWEPT_WRONG": " ".join(map(str, wrong)),
    }


@pytest.mark.parametrize("target", ["cuda", "hip"])
def test_without_a_device_list_says_why_and_run_exits_3(mxconform, target):
    require(target)
    reason = f"no usable GPU ({target}GetDeviceCount: "
    listed = mxconform("list", target, env=NO_GPU)
    assert reason in listed.stdout + listed.stderr
    run = mxconform("run", target, env=NO_GPU)
    assert run.status == 3
    assert reason in run.stderr


@pytest.mark.parametrize("architecture", NVIDIA + AMD)
def test_every_route_has_a_name_and_types_that_the_harness_accepts(
    mxconform, compile_adapter, architecture
):
    routes = listed_routes(architecture)
    table = ",".join(f'{{"{route.name}", "{route.signature}"}}' for route in routes)
    adapter = compile_adapter(f"""
        #include <mxconform/adapter.hpp>
        const char* const kRoutes[][2] = {{{table}}};
        MXCONFORM_ADAPTER(lib, "routes", "1") {{
          for (auto& route : kRoutes)
            lib.add(route[0], [](const mxconform::Call&) {{}}).signature(route[1]);
        }}""")
    listed = mxconform("list", adapter)
    assert listed.status == 0, listed.stderr
    assert {route.name for route in routes} <= set(listed.stdout.split())


@pytest.mark.parametrize(
    ("target", "operation", "status"),
    [("reference", "encode/f32/e4m3/ovf", 0), ("faulty:ties-away", "encode/f32/e2m1/sat", 1)],
)
def test_the_device_sweep_finds_what_the_host_sweep_finds(mxconform, target, operation, status):
    def verdict_of(run):
        assert run.status == status, run.stderr
        return {key: run.case("every-input")[key] for key in ("checked", "wrong", "map")}

    on_host = verdict_of(mxconform("run", target, *every_input(operation)))
    family, _, variant = target.partition(":")
    environment = swept(f"{family}.so", variant)
    arguments = (*every_input(operation), "--device", "all")
    assert verdict_of(mxconform("run", SWEPT, *arguments, env=environment)) == on_host
    # What NaN gives in FP4 is not judged.
    assert on_host["checked"] == 2**32 - (2**24 - 2 if "e2m1" in operation else 0)


def test_single_wrong_inputs_at_the_edges_of_threads_and_blocks_are_counted(mxconform):
    # A thread takes at most 2^12 inputs, and a block 2^20.
    thread, block = 0x3F801000, 0x40100000
    wrong = [0, thread - 1, thread + 2**12, block - 1, block + 2**20, 0xFF7FFFFF]
    environment = swept("reference.so", wrong=wrong)
    run = mxconform("run", SWEPT, *every_input("encode/f32/e4m3/sat"), env=environment)
    assert run.status == 1
    case = run.case("every-input")
    assert (case["checked"], case["wrong"]) == (2**32, len(wrong))
    assert {edge + side for edge in wrong for side in (0, 1)} <= {
        int(step, 16) for step, _ in case["map"]
    }


def documented_command(compiler):
    manual = (ROOT / "docs/devices.md").read_text().replace("\\\n", "")
    (command,) = re.findall(rf"^{compiler} (.*)", manual, re.MULTILINE)
    return shlex.split(command)


def build_example(command, folder):
    library = folder / command[-1]
    subprocess.run([*command[:-1], library], cwd=ROOT, check=True)
    return library


def test_the_cuda_example_builds_as_documented(mxconform, tmp_path):
    require("cuda")
    library = build_example([SDK / "nvcc/bin/nvcc", *documented_command("nvcc")], tmp_path)
    assert "no usable GPU" in mxconform("run", library, env=NO_GPU).stderr


def test_the_hip_example_builds_as_documented(mxconform, tmp_path):
    require("hip")
    rocm, tools = SDK / "hip-host/usr", SDK / "hip-tools"
    hipcc = [SDK / "clang/bin/clang++-21", f"--rocm-path={rocm}", "-isystem", rocm / "include"]
    hipcc += [f"--rocm-device-lib-path={tools}/bitcode", f"-B{tools}/bin", "-no-hip-rt"]
    hipcc += ["-L", NO_GPU["LD_LIBRARY_PATH"], "-Wl,--no-as-needed", "-lamdhip64"]
    library = build_example([*hipcc, *documented_command("hipcc")], tmp_path)
    assert "no usable GPU" in mxconform("run", library, env=NO_GPU).stderr


def test_the_portable_folder_is_small_and_needs_only_the_c_and_cpp_runtimes(tmp_path):
    subprocess.run([ROOT / "scripts/portable.sh", BUILD, tmp_path / "made"], check=True)
    folder = (tmp_path / "made").rename(tmp_path / "moved")
    assert sum(file.stat().st_size for file in folder.rglob("*")) < 50 * 2**20

    binaries = [*folder.glob("bin/*"), *folder.glob("lib/mxconform/*.so")]
    needed = re.findall(
        r"(\S+)\.so\S* => (\S+)", subprocess.getoutput(shlex.join(["ldd", *map(str, binaries)]))
    )
    outside = {name for name, path in needed if not path.startswith(str(folder))}
    assert "libc" in outside
    assert outside <= {"libc", "libm", "libstdc++", "libgcc_s"}

    quick = ["--tier", "quick", "--only", "encode/f32/e4m3/sat", "--out", tmp_path / "out"]
    subprocess.run([folder / "bin/mxconform", "run", "reference", *quick], check=True)
    assert json.loads((tmp_path / "out/result.json").read_text())["cases"]
