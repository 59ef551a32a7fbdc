"""`vectors` and `check`, beside their aims and beside NumPy's own readers."""

from pathlib import Path

import numpy as np
from frame import Bench, Comparison, aim, in_process, measurement

ENCODE = "encode/f32/e5m2/ovf"
TEXT_ROWS_A_SECOND = 5e6
NPY_VALUES_A_SECOND = 200e6


def writing(bench: Bench, operation: str, rows: int, out: object, form: str) -> Comparison:
    words = "vectors", operation, "--tier", "full", "--count", rows, "--format", form, "--out", out
    # A row of vectors holds three values.
    seconds = 3 * rows / NPY_VALUES_A_SECOND if form == "npy" else rows / TEXT_ROWS_A_SECOND
    return Comparison(bench.mxconform(*words), "the aim", aim(seconds), "wall")


def recorded(bench: Bench, rows: int, form: str, operation: str = ENCODE) -> Path:
    """The vectors, with their expected results named as outputs."""
    path = bench.scratch / f"{operation.replace('/', '-')}-{rows}.{form}"
    if not path.exists():
        writing(bench, operation, rows, path, form).ours()
        with path.open("r+b") as file:
            start = file.read(256).replace(b"expected_scale", b"scale".ljust(14))
            file.seek(0)
            file.write(start.replace(b"expected", b"output  ", 1))
    return path


def checking(bench: Bench, path: Path, seconds: float, operation: str = ENCODE) -> Comparison:
    ours = bench.mxconform("check", operation, path, "--out", bench.folder())
    return Comparison(ours, "the aim", aim(seconds), "wall")


def declare(text_rows: int, npy_rows: int) -> None:
    @measurement("files", f"`check`, {text_rows // 10**6} million CSV rows")
    def check_text(bench: Bench) -> Comparison:
        return checking(bench, recorded(bench, text_rows, "csv"), text_rows / TEXT_ROWS_A_SECOND)

    @measurement("files", f"`check`, {npy_rows // 10**6} million `.npy` rows")
    def check_npy(bench: Bench) -> Comparison:
        return checking(bench, recorded(bench, npy_rows, "npy"), 2 * npy_rows / NPY_VALUES_A_SECOND)


declare(5_000_000, 30_000_000)
declare(50_000_000, 300_000_000)


@measurement("files", "`check`, 10 million `.npy` rows in random order")
def check_shuffled(bench: Bench) -> Comparison:
    rows = np.load(recorded(bench, 300_000_000, "npy"), mmap_mode="r")[::30]
    path = bench.scratch / "shuffled.npy"
    np.save(path, rows[np.random.default_rng(0).permutation(len(rows))])
    return checking(bench, path, 2 * len(rows) / NPY_VALUES_A_SECOND)


@measurement("files", "`check`, 2,000 CSV rows")
def check_few(bench: Bench) -> Comparison:
    return checking(bench, recorded(bench, 2000, "csv"), 0.1)


@measurement("files", "`check`, a million `.npy` blocks")
def check_blocks(bench: Bench) -> Comparison:
    operation = "quantize/bf16/e2m3/floor"
    path = recorded(bench, 10**6, "npy", operation)
    return checking(bench, path, 65e6 / NPY_VALUES_A_SECOND, operation)


@measurement("files", "`check`, a million CSV rows")
def check_beside_numpy(bench: Bench) -> Comparison:
    path = recorded(bench, 10**6, "csv")

    def load() -> object:
        def parse(cell: str) -> int:
            return int(cell, 16)

        return np.loadtxt(
            path, np.uint32, delimiter=",", skiprows=1, usecols=(0, 1), converters=parse
        )

    return Comparison(checking(bench, path, 0).ours, "`numpy.loadtxt` alone", in_process(load))


@measurement("files", "`vectors`, 20 million CSV rows")
def write_text(bench: Bench) -> Comparison:
    return writing(bench, ENCODE, 20_000_000, "-", "csv")


@measurement("files", "`vectors`, 200 million `.npy` rows")
def write_npy(bench: Bench) -> Comparison:
    return writing(bench, ENCODE, 200_000_000, "-", "npy")
