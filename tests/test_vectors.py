"""`vectors`, through a converter, into `check`."""

import re

import numpy as np
import pytest
from conftest import ROOT
from converter import OUTPUTS, offered, record, vectors

ENCODE = "encode/f32/e4m3/sat"

OF_EVERY_KIND = [
    ENCODE,
    "encode/f64/e5m2/ovf",
    "encode/bf16/int8/sat",
    "encode/f16/e2m1/sat:round=upward",
    "encode/f32/e8m0/sat:round=nearest",
    "encode/f32/e2m1/sat:round=stochastic",
    "decode/e5m2/f32",
    "decode/e8m0/f16",
    "limits/e4m3",
    "limits/e2m1",
    "pack/e2m1",
    "pack/e3m2",
    "unpack/e2m1:pack=split",
    "scaled-encode/bf16/e2m1/sat",
    "scaled-encode/f32/e2m3/sat:scale=f32",
    "dequantize/e2m3/bf16",
    "dequantize/nvfp4/f16:tensor-scale=f32",
    "quantize/bf16/e2m1/rceil",
    "quantize/f32/e5m2/floor:amax=f32:reciprocal=f32",
    "quantize/f16/int8/any",
    "quantize/f32/nvfp4/nearest:tensor-scale=f32",
    "affine/f32/uint8",
    "dot/e2m1/e2m1/f32:accumulate=exact",
    "dot/bf16/e2m1/bf16:addend=f32",
    "dot/e4m3/e5m2/f32:a-scales=none:b-scales=none:accumulate=hopper",
    "gemm/nvfp4/nvfp4/f32:tensor-scale=f32",
]


@pytest.fixture
def check(mxconform, tmp_path):
    def run(operation, table, *options):
        np.save(tmp_path / "outputs.npy", table)
        return mxconform("check", operation, "outputs.npy", *options)

    return run


def coverage(outcome, tier="quick"):
    counters = outcome.case("recorded")["counters"]
    return counters[f"inputs covered at tier {tier}"], counters[f"inputs planned at tier {tier}"]


def differs_under_mask(rows, table):
    """For each row, whether a testbench that compares under the masks would object."""
    differs = np.zeros(len(rows), bool)
    for expected in set(OUTPUTS) & set(rows.dtype.names):
        output = OUTPUTS[expected]
        mask = rows["mask" if output == "output" else f"{output}_mask"]
        differs |= ((rows[expected] ^ table[output]) & mask).reshape(len(rows), -1).any(axis=1)
    return differs


@pytest.mark.parametrize("operation", OF_EVERY_KIND)
def test_a_correct_converter_passes_and_covers_the_plan(check, operation):
    rows = vectors(operation)
    table = record("reference", operation, rows)
    assert not differs_under_mask(rows, table).any()
    outcome = check(operation, np.random.default_rng(1).permutation(table), "--strict")
    assert outcome.status == 0, outcome.stdout + outcome.stderr
    recorded = outcome.case("recorded")
    assert recorded["checked"] + recorded["counters"].get("not judged", 0) == len(rows)
    assert recorded["checked"] > 0.5 * len(rows)
    assert coverage(outcome) == (len(rows), len(rows))


@pytest.mark.parametrize("operation", [name for name in OF_EVERY_KIND if "stochastic" not in name])
def test_csv_holds_permitted_results_and_a_changed_one_fails(mxconform, operation):
    header, *rows = mxconform("vectors", operation, "--count", 300).stdout.splitlines()
    names = [OUTPUTS.get(name, name) for name in header.split(",")]
    cells = [dict(zip(names, row.split(","), strict=True)) for row in rows]

    def outcome():
        lines = [names, *(row.values() for row in cells)]
        return mxconform("check", operation, "-", input="\n".join(map(",".join, lines)))

    assert outcome().status == 0
    for row in cells:
        row["output"] = row["output"][:-1] + ("1" if row["output"][-1] == "0" else "0")
    changed = outcome()
    assert changed.status == 1, changed.stderr
    assert re.match(r"Line \d+: ", changed.findings[0]["description"])


def tabular_operations(target):
    """Those with no layout, that take any number of rows."""
    return [
        name
        for name, entry in offered(target).items()
        if entry.shapes.rows.multiple <= 1
        and entry.shapes.length.multiple <= 32
        and not re.search(r"axis=|scales=(?!none)|^(?!(un)?pack/).*pack=", name)
    ]


def trials_of(targets, kinds):
    """By operation, so that its vectors are written once."""
    pairs = [(operation, target) for target in targets for operation in tabular_operations(target)]
    return sorted(pair for pair in pairs if re.match(kinds, pair[0]))


def members(mxconform, family):
    """The long sums have more elements than a row of `vectors`."""
    names = re.findall(rf"^{family}:\S+", mxconform("list", family).stdout, re.MULTILINE)
    return [name for name in names if "=" not in name and ":long-sum-" not in name]


def test_no_legal_choice_is_failed_by_a_mask_or_by_check(mxconform, check):
    trials = trials_of(members(mxconform, "legal"), "")
    assert len(trials) > 20
    for operation, target in trials:
        rows = vectors(operation, "--count", 1000)
        table = record(target, operation, rows)
        outcome = check(operation, table)
        assert outcome.status == 0, target + outcome.stdout
        assert outcome.findings or not differs_under_mask(rows, table).any(), (target, operation)


# These depend on where an input stands in a call, on the call's size, or on the host's state.
FAULTS_OF_CALLS = {
    f"faulty:{name}"
    for file in ("batch_faults.cpp", "layout_faults.cpp")
    for name in re.findall(r'\{"([a-z0-9-]+)",\s+"', (ROOT / "adapters/faulty" / file).read_text())
} | {
    "faulty:amax-misses-last-row",
    "faulty:amax-misses-ragged-edge",
    "faulty:amax-not-reset",
    "faulty:k-tail-overread",
    "faulty:last-tile-unwritten",
    "faulty:long-k-cut",
    "faulty:nan-leaks-to-next-block",
    "faulty:neighbouring-row-scale",
    "faulty:ragged-tail-dropped",
    "faulty:tile-scales-transposed",
}


@pytest.mark.parametrize(
    ("kinds", "options"),
    [
        ("(scaled-)?encode/(?!.*stochastic)|decode|limits", ("--count", 1000)),
        (".*stochastic", ()),
        ("quantize|dequantize|pack|unpack|affine", ("--count", 400)),
        ("(dot|gemm)(?!.*accumulate=f32)", ("--count", 2000, "--length", 160)),
        (".*accumulate=f32", ("--count", 2000, "--length", 288)),
    ],
    ids=["elements", "stochastic", "blocks", "products", "long-products"],
)
def test_so_few_rows_catch_every_faulty_target(mxconform, check, kinds, options):
    trials = trials_of(set(members(mxconform, "faulty")) - FAULTS_OF_CALLS, kinds)
    assert len(trials) > 3
    missed = []
    for operation, target in trials:
        outcome = check(
            operation, record(target, operation, vectors(operation, *options)), "--strict"
        )
        if outcome.status != 1 and "does not fit" not in outcome.stderr:
            missed.append(f"{target} {operation}")
    assert not missed, "\n".join(missed)
