"""`mxconform run` with one job, beside what the target takes with no judging."""

from functools import partial

from frame import Bench, Comparison, Cost, command, measurement
from targets import ROOT, FindTarget, built_in, ours

C, CPP, REFERENCE = ours("c_adapter"), ours("adapter"), built_in("reference")
QUICK = "--tier quick"
# Every so-manyth slice, where the whole case would take too long.
EIGHTH = "--shard 3/8"
PASSES, FAILS = 0, 1


def beside_bare_loop(find: FindTarget, operation: str, loop: str, bench: Bench) -> Comparison:
    run = bench.run(find(bench).file, "--only", operation, "--jobs", 1)
    program, argument = loop.split()
    return Comparison(run, "bare loop", command(bench.build / "bench" / program, argument))


def beside_own_time(find: FindTarget, options: str, status: int, bench: Bench) -> Comparison:
    target = find(bench)
    words = ["--only", *options.split(), "--jobs", 1]
    seconds = bench.folder() / "seconds"
    stopwatch = bench.run(
        ROOT / "bench/python/stopwatch.py"
        if target.file.suffix == ".py"
        else bench.build / "bench/stopwatch.so",
        *words,
        status=status,
        environment=target.environment
        | {"STOPWATCH_ADAPTER": str(target.file), "STOPWATCH_FILE": str(seconds)},
    )

    def own_time() -> Cost:
        seconds.unlink(missing_ok=True)
        return Cost(stopwatch().wall, float(seconds.read_text()))

    run = bench.run(target.file, *words, status=status, environment=target.environment)
    return Comparison(run, "target alone", own_time)


for work, find, operation, loop in [
    ("a vectorised `encode`", CPP, "encode/f32/e4m3/sat", "bare e4m3"),
    ("an `encode` that is one shift", CPP, "encode/f32/e8m0/*", "bare e8m0"),
    ("a scalar `quantize`", CPP, "quantize/bf16/e2m1/floor", "bare quantize"),
    ("`cuda-host`", built_in("cuda-host"), "encode/f32/e4m3/sat", "bare_cuda_host cuda-host"),
]:
    measurement("C++", f"{work}, full")(partial(beside_bare_loop, find, operation, loop))

DOT = "dot/e4m3/e4m3/f32:accumulate=f32"
FP8_ROWS = "quantize/bf16/e4m3/nearest:block=row:scale-type=f32"
FP8_TILES = "quantize/bf16/e4m3/nearest:block=128x128:scale-type=f32"
FP8_GEMM = "gemm/e4m3/e4m3/f32:a-block=128:b-block=128x128:scale-type=f32"
SWEEP = "--case every-input"
ROWS: list[tuple[str, str, FindTarget, str, int]] = [
    ("C", "a scalar `encode`, quick", C, f"* {QUICK}", PASSES),
    ("C", "a scalar `encode`, full", C, "*", PASSES),
    ("C++", "`encode` from `f64`, quick", REFERENCE, "encode/f64/e2m3/sat", PASSES),
    ("C++", "`decode`, quick", REFERENCE, "decode/e5m2/bf16", PASSES),
    ("C++", "stochastic `encode`, full", REFERENCE, "encode/f32/e5m2/sat:round=stochastic", PASSES),
    ("C++", "`scaled-encode`, full", REFERENCE, "scaled-encode/f16/e3m2/sat", PASSES),
    ("C++", "`pack`, quick", REFERENCE, "pack/e2m3", PASSES),
    ("C++", "`quantize`, quick", REFERENCE, f"quantize/f32/e3m2/rceil {QUICK}", PASSES),
    ("C++", "a vectorised `quantize`, full", REFERENCE, "quantize/f16/e5m2/floor", PASSES),
    ("C++", "`quantize`, a float scale for each row, quick", REFERENCE, f"{FP8_ROWS} {QUICK}", 0),
    ("C++", "`quantize` in tiles, quick", REFERENCE, f"{FP8_TILES} {QUICK}", PASSES),
    ("C++", "`quantize` in tiles, full", REFERENCE, FP8_TILES, PASSES),
    ("C++", "`dequantize`, quick", REFERENCE, "dequantize/e5m2/bf16", PASSES),
    ("C++", "`affine`, full", REFERENCE, "affine/bf16/uint8", PASSES),
    ("C++", "`dot`, quick", CPP, f"{DOT} {QUICK}", PASSES),
    ("C++", "`dot`, full", CPP, DOT, PASSES),
    ("C++", "`dot` bit for bit, full", REFERENCE, "dot/e4m3/e4m3/f32:accumulate=ada", PASSES),
    ("C++", "`gemm`, quick", CPP, f"gemm/* {QUICK}", PASSES),
    ("C++", "`gemm`, full", CPP, "gemm/*", PASSES),
    ("C++", "`gemm` with DeepSeek's scales, quick", REFERENCE, f"{FP8_GEMM} {QUICK}", PASSES),
    ("C++", "`gemm` with DeepSeek's scales, full", REFERENCE, FP8_GEMM, PASSES),
    ("C++", "an `encode` that returns noise, 1/8 sweep", CPP, f"*noise {SWEEP} {EIGHTH}", FAILS),
    ("C++", "a `quantize` wrong everywhere, quick", CPP, f"*flipped {QUICK}", FAILS),
    ("C++", "a `dot` wrong everywhere, quick", CPP, f"*doubled {QUICK}", FAILS),
]
for name, interface, operation in [
    ("cubecl", "Rust", "encode/f32/e2m1/sat"),
    ("ml-dtypes", "Python", "encode/f32/e5m2/ovf"),
    ("torch", "Python", "encode/f32/e5m2/ovf"),
]:
    ROWS += [
        (interface, f"`{name}`, one `encode`, quick", built_in(name), f"{operation} {QUICK}", 0),
        (interface, f"`{name}`, 1/8 sweep", built_in(name), f"{operation} {SWEEP} {EIGHTH}", 0),
    ]
for interface, work, find, options, status in ROWS:
    measurement(interface, work)(partial(beside_own_time, find, options, status))
