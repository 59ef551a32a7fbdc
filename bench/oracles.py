"""Whole runs, beside MPFR and gfloat working out the expected results for as many inputs."""

import json
import subprocess
from collections.abc import Callable
from functools import partial

from frame import Bench, Comparison, Cost, measurement
from targets import ROOT, manifest_of

Program = Callable[[Bench], list[object]]
PROGRAMS: dict[str, Program] = {
    "MPFR": lambda bench: [bench.build / "bench/with_mpfr"],
    "gfloat": lambda bench: [
        manifest_of(bench, "gfloat")["python"],
        ROOT / "bench/python/with_gfloat.py",
    ],
}
# Past this many checks, the library's time is scaled up from a sample of this size.
MOST = {"encode": 1 << 22, "dot": 1 << 17, "quantize": 1 << 14}


def beside_library(library: str, operation: str, tier: str, bench: Bench) -> Comparison:
    program = PROGRAMS[library](bench)
    work = operation.partition("/")[0]
    words = bench.build / "bench/adapter.so", "--only", operation, "--tier", tier
    cases = json.loads((bench.saved(*words) / "result.json").read_text())["cases"]
    count = sum(case["checked"] for case in cases)
    sample = min(count, MOST[work])

    def baseline() -> Cost:
        printed = subprocess.check_output([str(word) for word in (*program, work, sample)])
        seconds = float(printed) * count / sample
        return Cost(seconds, seconds)

    beside = library if sample == count else f"{library}, from a sample"
    return Comparison(bench.run(*words, "--jobs", 1), beside, baseline)


for library, operation, tiers in [
    ("MPFR", "encode/f32/e4m3/sat", ("quick", "full")),
    ("gfloat", "encode/f32/e4m3/sat", ("quick", "full")),
    ("MPFR", "dot/e4m3/e4m3/f32:accumulate=f32", ("quick", "full")),
    ("gfloat", "quantize/bf16/e2m1/floor", ("quick",)),
]:
    for tier in tiers:
        measurement("C++", f"`{operation.partition('/')[0]}`, {tier}, against {library}")(
            partial(beside_library, library, operation, tier)
        )
