"""Worker processes and what the terminal shows of them."""

import os
import pty
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import PROGRAM, wait_until

ADAPTER = r"""
#include <mxconform/adapter.hpp>
#include <cstdio>
#include <cstring>
#include <unistd.h>
static float e2m1(std::uint8_t code) {
  const float sizes[] = {0, 0.5, 1, 1.5, 2, 3, 4, 6};
  return code & 8 ? -sizes[code & 7] : sizes[code & 7];
}
MXCONFORM_ADAPTER(lib, "\x1b[31m<b>", "\xff") {
  std::puts("loading");
  lib.add("decode/e2m1/f32:as=prints", [](const std::uint8_t* in, float* out, size_t count) {
    std::puts("chatter");
    for (size_t i = 0; i < count; ++i) out[i] = e2m1(in[i]);
  });
  lib.add("decode/e2m1/f32:as=slow", [](const std::uint8_t* in, float* out, size_t count) {
    usleep(10000);
    for (size_t i = 0; i < count; ++i) out[i] = e2m1(in[i]);
  });
  lib.add("decode/e2m1/f32:as=it's swapped", [](const std::uint8_t* in, float* out, size_t count) {
    for (size_t i = 0; i < count; ++i) out[i] = e2m1(in[(i ^ 1) < count ? i ^ 1 : i]);
  });
  lib.add("decode/e2m1/f32:as=lane", [](const std::uint8_t* in, float* out, size_t count) {
    for (size_t i = 0; i < count; ++i) {
      if (i % 64 == 37 && in[i] == 5) __builtin_trap();
      out[i] = e2m1(in[i]);
    }
  });
  lib.add("dequantize/e2m1/f32", [](std::uint8_t scale, const std::uint8_t* codes, float* out) {
    if (scale == 200 && codes[0] == 3) __builtin_trap();
    std::memset(out, 0, 32 * sizeof(float));
  });
}
"""


@pytest.fixture(scope="module")
def adapter(compile_adapter):
    return compile_adapter(ADAPTER)


def children_of(process):
    lists = Path(f"/proc/{process}/task").glob("*/children")
    return [child for children in lists for child in children.read_text().split()]


def is_running(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().split()[2] != "Z"
    except OSError:
        return False


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_no_worker_outlives_the_parent(tmp_path, stop):
    command = [PROGRAM, "run", "faulty:hang-at=0x0", "--jobs", "2", "--out", tmp_path]
    with subprocess.Popen(
        command,
        stdout=subprocess.DEVNULL,
        # A shell that runs the tests in the background ignores SIGINT for its children.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # noqa: PLW1509
    ) as parent:
        wait_until(lambda: len(children_of(parent.pid)) == 2)
        keepers = children_of(parent.pid)
        wait_until(lambda: all(map(children_of, keepers)))
        hanging = keepers + [worker for keeper in keepers for worker in children_of(keeper)]
        parent.send_signal(stop)
    assert parent.returncode == -stop
    wait_until(lambda: not any(map(is_running, hanging)))


# A child, and a daemon in a session of its own whose parent has gone.
STARTS_CHILDREN = """
import os, signal, subprocess, time
import mxconform, numpy as np

adapter = mxconform.Adapter("simulated", "1")
subprocess.run("setsid sleep 600 & echo $! >> started", shell=True, check=True)
subprocess.Popen("echo $$ >> started; exec sleep 600", shell=True)
while len(open("started").read().split()) % 2:
    time.sleep(0.01)

@adapter.add("decode/e5m2/f16")
def decode(codes):
    if os.environ["END"] == "crash":
        signal.raise_signal(signal.SIGSEGV)
    if os.environ["END"] == "hang":
        open("hanging", "w").close()
        time.sleep(600)
    return (codes.astype(np.uint16) << 8).view(np.float16)
"""


@pytest.mark.parametrize(
    ("end", "stop", "status"),
    [
        ("return", None, 0),
        ("crash", None, 3),
        ("hang", None, 3),
        ("hang", (os.killpg, signal.SIGINT), -signal.SIGINT),
        ("hang", (os.kill, signal.SIGKILL), -signal.SIGKILL),
    ],
    ids=["passed", "crashed", "timed-out", "ctrl-c", "killed"],
)
def test_a_targets_children_end_with_the_run(tmp_path, end, stop, status):
    (tmp_path / "simulated.py").write_text(STARTS_CHILDREN)
    timeout = "0.4" if (end, stop) == ("hang", None) else "30"
    with subprocess.Popen(
        [
            PROGRAM,
            "run",
            "simulated.py",
            "--case",
            "every-code",
            "--jobs",
            "1",
            "--timeout",
            timeout,
        ],
        cwd=tmp_path,
        env=os.environ | {"END": end, "PATH": f"{Path(sys.executable).parent}:{os.defpath}"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # noqa: PLW1509
    ) as run:
        if stop:
            wait_until((tmp_path / "hanging").exists)
            stop[0](run.pid, stop[1])
        # The pipe stays open for as long as any of them lives.
        said, _ = run.communicate(timeout=60)
    started = (tmp_path / "started").read_text().split()
    assert (run.returncode, len(started) >= 2) == (status, True), said
    wait_until(lambda: not any(map(is_running, started)), seconds=5)


def test_what_a_target_prints_or_is_called_stays_out_of_the_way(mxconform, adapter):
    outcome = mxconform("run", adapter, "--only", "*prints")
    assert outcome.status == 0
    assert "chatter" in outcome.stderr
    assert "chatter" not in outcome.stdout
    assert outcome.stdout.startswith(r"\x1b[31m<b> \xff, tier full, seed 1")
    assert "\r" not in outcome.stderr


def test_a_terminal_gets_a_bar_with_the_rate_and_the_time_left(adapter, tmp_path):
    screen, terminal = pty.openpty()
    command = [PROGRAM, "run", adapter, "--only", "*slow", "--case", "lanes", "--out", tmp_path]
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=terminal, check=True)
    shown = os.read(screen, 1 << 16).decode()
    assert "\r[#" in shown
    assert "/s, " in shown
    assert " s left" in shown


def test_a_fault_that_needs_its_neighbours_is_replayed_with_them(mxconform, adapter):
    (finding,) = mxconform("run", adapter, "--only", "*swapped", "--case", "lanes").findings
    assert "--index" in finding["replay"]
    (replayed,) = mxconform(*shlex.split(finding["replay"])[1:]).findings
    assert (replayed["input"], replayed["site"]) == (finding["input"], finding["site"])


def test_a_crash_in_one_lane_is_narrowed_in_that_lane(mxconform, adapter):
    outcome = mxconform("run", adapter, "--only", "*lane", "--case", "lanes")
    (error,) = outcome.case("lanes")["errors"]
    assert (int(error["input"], 16), error["site"]["position"]) == (5, 37)


def test_a_crash_in_a_block_is_narrowed_and_a_failure_outranks_it(mxconform, adapter):
    outcome = mxconform("run", adapter, "--only", "dequantize/*")
    (error,) = outcome.case("every-code")["errors"]
    assert error["input"].startswith("0xc8,0x03,")
    assert outcome.status == 1
    assert (
        mxconform("run", adapter, "--only", "dequantize/*", "--input", error["input"]).status == 3
    )


def test_a_warning_fails_only_under_strict(mxconform):
    selection = ["run", "legal:nan-saturates", "--tier", "quick"]
    assert mxconform(*selection).status == 0
    assert mxconform(*selection, "--strict").status == 1
