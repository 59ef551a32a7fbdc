"""The journal beside the run that writes it, and `merge` beside its aim."""

import subprocess
from functools import partial

from frame import Bench, Comparison, Cost, aim, command, measurement

JOURNAL = "mxconform.journal"
QUICK = ("reference", "--tier", "quick")
RUNS = {
    "`reference` at `quick`": QUICK,
    "one `f32` conversion at `full`": ("reference", "--only", "encode/f32/e4m3/sat"),
}
SHARDS = 1000


def journal(run: tuple[str, ...], bench: Bench) -> Comparison:
    """No run is without a journal, so a run's records are written again, and that is timed."""
    written = bench.saved(*run, "--resume") / JOURNAL

    def rewrite() -> Cost:
        words = [bench.build / "bench/journals", "rewrite", written, bench.folder() / JOURNAL]
        seconds = float(subprocess.check_output([str(word) for word in words]))
        return Cost(seconds, seconds)

    return Comparison(rewrite, "the whole run", bench.run(*run))


for name, run in RUNS.items():
    measurement("program", f"The journal of {name}")(partial(journal, run))


@measurement("program", f"`merge`, {SHARDS:,} shards of `reference` at `deep`")
def merge(bench: Bench) -> Comparison:
    shards = bench.folder()
    written = bench.saved(*QUICK, "--resume") / JOURNAL
    command(bench.build / "bench/journals", "deal", written, SHARDS, shards)()
    return Comparison(
        bench.mxconform("merge", shards, "--out", bench.folder()), "the aim", aim(5), "wall"
    )
