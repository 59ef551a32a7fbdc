"""--resume and `merge` never vouch for code that has changed."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from long_runs import JOURNAL

RIGHT = """
import numpy as np
def decode(codes):
    return (codes.astype(np.uint16) << 8).view(np.float16)
"""
BROKEN = RIGHT.replace("<< 8", "<< 7  ")
ADAPTER = """
import importlib.util, runpy, subprocess, sys
import mxconform, numpy as np
{at_start}
adapter = mxconform.Adapter("mine", "1")

@adapter.add("decode/e5m2/f16")
def decode(codes):
    {in_call}
"""
WAYS = {
    "imported": ("import mine", "return mine.decode(codes)"),
    "imported-later": ("", "import mine; return mine.decode(codes)"),
    "run-by-path": ("", "return runpy.run_path('mine.py')['decode'](codes)"),
    "patched": (
        "import mine\nif importlib.util.find_spec('patch'): import patch",
        "return mine.decode(codes)",
    ),
    "in-a-subprocess": (
        "subprocess.run([sys.executable, 'mine.py'], check=True)",
        "return (codes.astype(np.uint16) << 8).view(np.float16)",
    ),
}
OPENS_LATER = r"""
#include <mxconform/adapter.hpp>
#include <cstdlib>
#include <dlfcn.h>
MXCONFORM_ADAPTER(lib, "opens", "1") {
  lib.add("decode/e5m2/f16", [](const std::uint8_t* in, std::uint16_t* out, size_t count) {
    void* library = dlopen(std::getenv("LIBRARY"), RTLD_NOW);
    const int shift = *static_cast<int*>(dlsym(library, "shift"));
    if (std::getenv("CLOSES")) dlclose(library);
    for (size_t i = 0; i < count; ++i) out[i] = in[i] << shift;
  });
}
"""
KEEPS_SIMULATOR = r"""
#include <mxconform/adapter.hpp>
#include <cstdio>
MXCONFORM_ADAPTER(lib, "simulated", "1") {
  lib.add("decode/e5m2/f16", [](std::uint8_t code) -> std::uint16_t {
    static const int shift = std::fgetc(popen("./simulator", "r"));
    return code << shift;
  });
}
"""
SIMULATOR = """
#include <unistd.h>
int main(void) { return write(1, &(char){SHIFT}, 1) != 1 || pause(); }
"""
CASES = ("--case", "every-code", "--case", "lanes", "--jobs", "1")


@pytest.fixture
def run_python(mxconform, tmp_path):
    def run(way, *options, folder="."):
        at_start, in_call = WAYS[way]
        adapter = tmp_path / folder / "adapter.py"
        adapter.write_text(ADAPTER.format(at_start=at_start, in_call=in_call))
        environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.defpath}"}
        return mxconform("run", adapter, *CASES, *options, env=environment)

    (tmp_path / "mine.py").write_text(RIGHT)
    return run


@pytest.mark.parametrize("way", WAYS)
def test_a_changed_module_may_not_resume_a_run(run_python, tmp_path, way):
    first = run_python(way, "--resume")
    assert (first.status, "resumed" in first.result) == (0, False)
    journal = (first.out / JOURNAL).read_bytes()

    (tmp_path / "mine.py").write_text(BROKEN)
    refused = run_python(way, "--resume")
    assert (refused.status, "hash of mine.py" in refused.stderr) == (2, True), refused.stdout
    assert not (refused.out / "result.json").exists()
    assert (refused.out / JOURNAL).read_bytes() == journal

    (tmp_path / "mine.py").write_text(RIGHT)
    again = run_python(way, "--resume")
    assert (again.status, again.result["resumed"]) == (0, True)


@pytest.mark.parametrize(("text", "status"), [(RIGHT, 0), (BROKEN, 2)], ids=["same", "changed"])
def test_a_module_is_known_by_its_name_wherever_it_lies(run_python, tmp_path, text, status):
    run_python("imported-later", "--resume")
    (tmp_path / "moved").mkdir()
    (tmp_path / "moved/mine.py").write_text(text)
    assert run_python("imported-later", "--resume", folder="moved").status == status


@pytest.mark.parametrize("way", ["imported", "imported-later"])
def test_shards_of_different_code_are_not_merged(mxconform, run_python, tmp_path, way):
    for index in (0, 1):
        assert run_python(way, "--shard", f"{index}/2", "--out", f"shards/{index}").status == 0
    merged = mxconform("merge", "shards")
    assert (merged.status, "resumed" in merged.result) == (0, False)
    (tmp_path / "mine.py").write_text(RIGHT + "# edited")
    assert run_python(way, "--shard", "1/2", "--out", "shards/1").status == 0
    refused = mxconform("merge", "shards")
    assert (refused.status, "hash of mine.py" in refused.stderr) == (2, True)


@pytest.mark.parametrize(
    ("is_added", "words"), [(True, "target starts with patch.py"), (False, "no longer starts with")]
)
def test_a_module_that_comes_or_goes_is_a_change(mxconform, run_python, tmp_path, is_added, words):
    patch = tmp_path / "patch.py"
    text = "import mine\nmine.decode = lambda codes: codes.astype('float16')"
    if not is_added:
        patch.write_text(text)
    first = ("--shard", "0/2", "--out", "shards/0")
    run_python("patched", *first)
    if is_added:
        patch.write_text(text)
    else:
        patch.unlink()
    run_python("patched", "--shard", "1/2", "--out", "shards/1")
    for refused in (mxconform("merge", "shards"), run_python("patched", *first, "--resume")):
        assert (refused.status, words in refused.stderr) == (2, True), refused.stderr


def test_a_library_that_comes_is_a_change_and_a_renamed_one_is_none(
    mxconform, compile_adapter, tmp_path
):
    adapter = compile_adapter(OPENS_LATER)
    library = compile_adapter("int shift = 8;", language="c")
    one, copy = (shutil.copy(library, tmp_path / name) for name in ("libone.so", "libcopy.so"))
    extra = shutil.copy(compile_adapter("int extra;", language="c"), tmp_path / "libextra.so")
    statuses = []
    for preloaded in (str(one), str(copy), f"{one} {extra}"):
        environment = os.environ | {
            "LIBRARY": preloaded.split()[0],
            "LD_PRELOAD": preloaded,
            "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
        }
        statuses.append(mxconform("run", adapter, *CASES, "--resume", env=environment).status)
    assert statuses == [0, 0, 2]


def test_every_report_says_that_a_run_was_resumed(mxconform, run_python):
    for _ in range(2):
        run_python("imported-later", "--resume", "--shard", "0/1", "--out", "shard")
    merged = mxconform("merge", "shard")
    assert (merged.result["resumed"], "The run was resumed." in merged.stdout) == (True, True)
    for page in ("report.html", "summary.md", "junit.xml"):
        assert "resumed" in (merged.out / page).read_text().lower()
    assert mxconform("verify", merged.out).status == 0


@pytest.mark.parametrize(
    ("flag", "settings", "status"),
    [
        ("-Wl,--build-id", {}, 2),
        ("-Wl,--build-id=none", {}, 2),
        # What was closed again cannot be named, so its slices are run again.
        ("-Wl,--build-id", {"CLOSES": "1"}, 1),
    ],
)
def test_a_library_that_is_opened_later_is_seen_to_change(
    mxconform, compile_adapter, tmp_path, flag, settings, status
):
    adapter = compile_adapter(OPENS_LATER)
    library = tmp_path / "liblater.so"
    environment = os.environ | {"LIBRARY": str(library)} | settings
    statuses = []
    for shift in (8, 8, 7):
        shutil.copy(compile_adapter(f"int shift = {shift};", flag, language="c"), library)
        statuses.append(mxconform("run", adapter, *CASES, "--resume", env=environment).status)
    assert statuses == [0, 0, status]


def test_a_simulator_that_keeps_running_is_seen_to_change(mxconform, compile_adapter, tmp_path):
    adapter = compile_adapter(KEEPS_SIMULATOR)
    statuses = []
    for shift in (8, 8, 7):
        command = ["cc", f"-DSHIFT={shift}", "-x", "c", "-", "-o", tmp_path / "simulator"]
        subprocess.run(command, input=SIMULATOR, text=True, check=True)
        outcome = mxconform("run", adapter, *CASES, "--resume")
        statuses.append(outcome.status)
    assert (statuses, "hash of simulator" in outcome.stderr) == ([0, 0, 2], True)
