"""The commands that work on saved results, beside a JSON parser reading the same files."""

import json
from functools import partial
from pathlib import Path

from frame import Bench, Comparison, Timed, in_process, measurement

RESULTS = {
    "one operation": ("reference", "--only", "encode/bf16/e5m2/ovf"),
    "`reference` at `quick`": ("reference", "--tier", "quick"),
}
MANY = 10


def beside_parsing(ours: Timed, *results: Path) -> Comparison:
    def parse() -> None:
        for result in results:
            json.loads((result / "result.json").read_bytes())

    return Comparison(ours, "Python's `json.loads`", in_process(parse))


def report(run: tuple[str, ...], copies: int, bench: Bench) -> Comparison:
    results = [bench.saved(*run)] * copies
    return beside_parsing(bench.mxconform("report", *results, "--out", bench.folder()), *results)


def diff(run: tuple[str, ...], bench: Bench) -> Comparison:
    results = [bench.saved(*run)] * 2
    return beside_parsing(bench.mxconform("diff", *results), *results)


def verify(run: tuple[str, ...], bench: Bench) -> Comparison:
    return beside_parsing(bench.mxconform("verify", bench.saved(*run)), bench.saved(*run))


for size, run in RESULTS.items():
    measurement("reports", f"`report`, {size}")(partial(report, run, 1))
    measurement("reports", f"`diff`, {size}")(partial(diff, run))
    measurement("reports", f"`verify`, {size}")(partial(verify, run))
measurement("reports", f"`report`, {MANY} times {size}")(partial(report, run, MANY))
