"""What a user waits for, by the wall clock: start-up, a quick run, and the gain from two cores."""

from functools import partial

from frame import Bench, Comparison, aim, measurement
from targets import FindTarget, built_in, ours

START_UP = 0.020
QUICK_RUN = 2
ENCODE = "encode/f32/e4m3/sat"


def start_up(words: str, bench: Bench) -> Comparison:
    return Comparison(bench.mxconform(*words.split()), "the aim", aim(START_UP), "wall")


measurement("program", "`list reference`")(partial(start_up, "list reference"))
measurement("program", "`explain`")(partial(start_up, f"explain {ENCODE} 17.5"))


@measurement("program", "`run` of one input, with its reports")
def one_input(bench: Bench) -> Comparison:
    run = bench.run("reference", "--only", ENCODE, "--input", "0x418c0000")
    return Comparison(run, "the aim", aim(START_UP), "wall")


@measurement("program", "`reference`, quick, two jobs")
def quick_run(bench: Bench) -> Comparison:
    run = bench.run("reference", "--tier", "quick", "--jobs", 2)
    return Comparison(run, "the aim", aim(QUICK_RUN), "wall")


def two_jobs(find: FindTarget, operation: str, bench: Bench) -> Comparison:
    target = find(bench)
    two, one = (
        bench.run(target.file, "--only", operation, "--jobs", jobs, environment=target.environment)
        for jobs in (2, 1)
    )
    return Comparison(two, "one job", one, "wall")


measurement("C++", "a vectorised `encode`, full, two jobs")(
    partial(two_jobs, ours("adapter"), ENCODE)
)
measurement("Python", "`torch`, one `encode`, full, two jobs")(
    partial(two_jobs, built_in("torch"), "encode/f32/e5m2/ovf")
)
