"""Times a Python target's sweep of every float32 against the same calls in a bare NumPy loop.

.sdk/ml-dtypes/bin/python bench/python_sweep.py ml-dtypes
.sdk/torch/bin/python bench/python_sweep.py torch --batch 4096 16384 65536 262144 1048576
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

os.environ["OMP_NUM_THREADS"] = "1"  # as in a worker

import numpy as np
from numpy.typing import NDArray

ROOT = Path(__file__).resolve().parent.parent
INPUTS = 1 << 32
OPERATION = "encode/f32/e5m2/ovf"
WITH_BATCH = """
import dataclasses, runpy
adapter = runpy.run_path({file!r})["adapter"]
adapter.offers[:] = [dataclasses.replace(offer, batch={batch}) for offer in adapter.offers]
"""

Cast = Callable[[NDArray[np.float32]], object]


def ml_dtypes_cast() -> Cast:
    import ml_dtypes

    np.seterr(all="ignore")
    return lambda values: values.astype(ml_dtypes.float8_e5m2)


def torch_cast() -> Cast:
    import torch

    return lambda values: torch.from_numpy(values).to(torch.float8_e5m2)


CASTS = {"ml-dtypes": ml_dtypes_cast, "torch": torch_cast}


def bare_loop(cast: Cast, batch: int) -> float:
    """CPU seconds to make every input and convert it, with nothing checked."""
    bits = np.arange(batch, dtype=np.uint32)
    start = time.process_time()
    for _ in range(INPUTS // batch):
        cast(bits.view(np.float32))
        bits += batch
    return time.process_time() - start


def run(program: Path, target: str, batch: int, selection: str) -> tuple[float, float]:
    """CPU seconds and wall seconds of the whole command."""
    file = ROOT / "adapters" / target / f"{target.replace('-', '_')}_target.py"
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    with tempfile.TemporaryDirectory() as folder:
        adapter = Path(folder, "with_batch.py")
        adapter.write_text(WITH_BATCH.format(file=str(file), batch=batch))
        options = f"--only {OPERATION} {selection} --out".split()
        before = os.times()
        subprocess.run(
            [program, "run", adapter, *options, Path(folder, "results")],
            env=os.environ | {"PATH": path},
            capture_output=True,
            check=True,
        )
        after = os.times()
    cpu = after.children_user + after.children_system
    return cpu - before.children_user - before.children_system, after.elapsed - before.elapsed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", choices=CASTS)
    parser.add_argument("--batch", type=int, nargs="+", default=[1 << 16], help="powers of two")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--program", type=Path, default=ROOT / "build/bin/mxconform")
    arguments = parser.parse_args()

    cast = CASTS[arguments.target]()
    command = partial(run, arguments.program, arguments.target)
    # The bare loop's clock starts after its imports, so each worker's are taken off too.
    start_cpu, start_wall = min(command(0, "--input 0x0 --jobs 1") for _ in range(3))
    print(f"start-up of a worker: {start_cpu:.1f} CPU s, not counted below")
    print("   batch  bare loop, CPU s  sweep, CPU s  ratio  sweep, wall s  cores busy")
    for batch in arguments.batch:
        bare = bare_loop(cast, batch)
        cpu, wall = command(batch, f"--case every-input --jobs {arguments.jobs}")
        cpu, wall = cpu - arguments.jobs * start_cpu, wall - start_wall
        print(
            f"{batch:8} {bare:17.1f} {cpu:13.1f} {cpu / bare:6.2f} {wall:14.1f} {cpu / wall:11.2f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
