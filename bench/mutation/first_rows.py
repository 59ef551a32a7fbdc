"""How many rows of `vectors` it takes to catch the wrong mutants of the plain encodes."""

import argparse
import ctypes
import io
import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from examine import Examiner, Outcome
from mutate import subjects_of
from numpy.typing import NDArray

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "python"))
from mxconform import abi

TYPES = {1: abi.U8, 2: abi.U16, 4: abi.F32, 8: abi.F64}


def column(items: NDArray[Any]) -> abi.Tensor:
    address = items.ctypes.data
    return abi.Tensor(address, len(items), 1, 1, 1, TYPES[items.itemsize], address, items.nbytes)


def rows_needed(library: Path, mutant: int, rows: NDArray[Any]) -> float:
    """Until the first whose mask shows the fault."""
    os.environ["MUTANT"] = str(mutant)
    entry = abi.Entry(("mxconform_entry", ctypes.CDLL(str(library))))
    operation = abi.Adapter.from_address(entry(abi.Request(abi.ABI_VERSION))).operations[0]
    inputs, outputs = rows["input"].copy(), np.zeros(len(rows), np.uint8)
    call = abi.Call(len(rows), 1, 1)
    call.inputs[0], call.outputs[0] = column(inputs), column(outputs)
    operation.run(operation.context, call)
    too_wide = outputs >> int(rows["mask"].max()).bit_length()
    wrong = np.flatnonzero((outputs ^ rows["expected"]) & rows["mask"] | too_wide)
    return float(wrong[0] + 1) if len(wrong) else np.inf


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("implementation", type=Path, help="a C file, such as integer.c")
    parser.add_argument("outcomes", type=Path, help="what measure.py wrote for it")
    parser.add_argument("--build", type=Path, default="build", help="the build folder")
    arguments = parser.parse_args()
    outcomes = [json.loads(line) for line in arguments.outcomes.read_text().splitlines()]
    needed = []
    with tempfile.TemporaryDirectory() as scratch:
        for subject in subjects_of(arguments.implementation):
            if subject.kind != "encode" or "stochastic" in subject.operation:
                continue
            command = [arguments.build / "bin/mxconform", "vectors", subject.operation]
            saved = subprocess.check_output([*command, "--format", "npy"])
            rows = np.load(io.BytesIO(saved))
            library = Examiner(subject, arguments.build, Path(scratch)).schemata
            for row in outcomes:
                if (row["operation"], row["outcome"]) != (subject.operation, Outcome.FAILED):
                    continue
                # One that also crashes gives no outputs to compare, and is left out.
                with suppress(BrokenExecutor), ProcessPoolExecutor(1) as apart:
                    needed.append(apart.submit(rows_needed, library, row["number"], rows).result())
    for count in (100, 500, 1000, 2000, 10**6):
        print(f"{count:,} rows: {sum(rows <= count for rows in needed)} of {len(needed)} mutants")


if __name__ == "__main__":
    main()
