"""Times whole runs of the program beside their baselines: bench/runs.py [BUILD_FOLDER]."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

REPEATS = 3


@dataclass(order=True)
class Cost:
    wall: float
    cpu: float  # of the program and its workers
    mebibytes: float  # the largest of them


def measure(command: list[str], status: int = 0) -> Cost:
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, ended, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(ended)
    if process.returncode != status:
        sys.exit(f"{' '.join(command)}: exit status {process.returncode}")
    wall = time.perf_counter() - start
    return Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def best(*commands: list[str]) -> list[Cost]:
    """In turns, so that a change in the machine's speed meets all alike."""
    rounds = [[measure(command) for command in commands] for _ in range(REPEATS)]
    return [min(costs) for costs in zip(*rounds, strict=True)]


def main(build: Path, out: str) -> None:
    def run(target: str, *options: str) -> list[str]:
        return [str(build / "bin/mxconform"), "run", target, "--out", out, *options]

    def compare(name: str, loop: str, command: list[str]) -> None:
        program = build / "bench" / ("bare_cuda_host" if loop == "cuda-host" else "bare")
        bare, judged = best([str(program), loop], [*command, "--jobs", "1"])
        print(
            f"{name}: {judged.cpu:.3f} s CPU, bare {bare.cpu:.3f} s: {judged.cpu / bare.cpu:.2f}x"
        )

    adapter = str(build / "bench/adapter.so")
    encode = ["--only", "encode/f32/e4m3/sat"]
    compare("vectorised encode, tier full", "encode", run(adapter, *encode))
    compare("scalar quantize, tier full", "quantize", run(adapter, "--only", "quantize/*"))
    if (build / "lib/mxconform/cuda-host.so").exists():
        compare("cuda-host encode, tier full", "cuda-host", run("cuda-host", *encode))

    one, two = best(*(run(adapter, *encode, "--jobs", jobs) for jobs in "12"))
    print(f"two jobs: {two.wall:.3f} s, one job {one.wall:.3f} s: {one.wall / two.wall:.2f}x")
    (quick,) = best(run("reference", "--tier", "quick"))
    print(f"reference, tier quick: {quick.wall:.2f} s")
    blocks = measure(run("reference", "--only", "quantize/bf16/e4m3/floor"))
    print(f"reference quantize/bf16, tier full: {blocks.wall:.1f} s, {blocks.mebibytes:.0f} MiB")
    noise = measure(run("faulty:noise", *encode, "--case", "every-input"), status=1)
    print(f"a target that returns noise: {noise.wall:.1f} s, {noise.mebibytes:.0f} MiB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if len(sys.argv) > 1 else "build"), scratch)
