"""Long and dense dot products, recorded with NumPy and judged by `check`."""

import numpy as np
import pytest

DOT = "dot/e4m3/e4m3/f32"
LENGTH = 7168
# From OFP8 table 1.
MAGNITUDES = np.array([(c % 8 + 8 * (c >= 8)) * 2.0 ** (max(c // 8, 1) - 10) for c in range(127)])
VALUES = np.concatenate([MAGNITUDES, [np.nan], -MAGNITUDES, [np.nan]])


def codes_of(values):
    nearest = np.searchsorted((MAGNITUDES[1:] + MAGNITUDES[:-1]) / 2, np.abs(values))
    return (nearest + 128 * (values < 0)).astype(np.uint8)


@pytest.fixture(scope="module")
def gaussian():
    """128 rows of each operand, and their exact sums."""
    a, b = codes_of(100 * np.random.default_rng(1).standard_normal((2, 128, LENGTH)))
    return a, b, (VALUES[a] * VALUES[b]).sum(axis=1)


@pytest.fixture
def check(mxconform, tmp_path):
    def run(options, a, b, sums):
        outputs = np.float32(sums).view(np.uint32)
        rows = zip(a, b, outputs, strict=True)
        lines = (f"{x.tobytes().hex()},{y.tobytes().hex()},0x{z:08x}\n" for x, y, z in rows)
        (tmp_path / "rows.csv").write_text("a,b,output\n" + "".join(lines))
        return mxconform("check", DOT + options, "rows.csv")

    return run


@pytest.mark.parametrize("options", ["", ":accumulate=hopper", ":accumulate=f32"])
@pytest.mark.parametrize("output", [0, 1e30, -9072, np.nan])
def test_one_long_row_with_a_senseless_sum_fails(check, options, output):
    row = np.full((1, LENGTH), 0x39, np.uint8)
    assert check(options, row, row, [9072]).status == 0
    assert check(options, row, row, [output]).status == 1


def test_a_row_that_cannot_be_narrowed_is_not_judged_and_does_not_pass(check):
    row = np.full((1, LENGTH), 0x39, np.uint8)
    outcome = check(":accumulate=bf16", row, row, [9072])
    recorded = outcome.case("recorded")
    assert (outcome.status, recorded["checked"], recorded["counters"]["not judged"]) == (3, 0, 1)
    assert check(":accumulate=bf16", row, row, [1e30]).status == 1


@pytest.mark.parametrize("options", ["", ":accumulate=f32"])
def test_a_float32_sum_passes(check, gaussian, options):
    a, b, _ = gaussian
    products = np.float32(VALUES[a] * VALUES[b])
    for sums in (products.sum(axis=1), products.cumsum(axis=1)[:, -1]):
        outcome = check(options, a, b, sums)
        assert outcome.status == 0, outcome.stdout
        assert outcome.case("recorded")["counters"]["results tested together"] == 128


@pytest.mark.parametrize(
    ("options", "gain", "said"),
    [
        ("", 1.02, "2% too large"),
        (":accumulate=hopper", 0.98, "2% too small"),
        (":accumulate=f32", 1.001, "0.1% too large"),
    ],
)
def test_a_gain_fails_and_is_measured(check, gaussian, options, gain, said):
    a, b, sums = gaussian
    outcome = check(options, a, b, sums * gain)
    assert outcome.status == 1
    assert any(said in finding["description"] for finding in outcome.findings), outcome.stdout


def test_noise_and_bias_are_told_apart(check, gaussian):
    a, b, sums = gaussian
    noise = np.random.default_rng(2).choice([-0.03, 0.03], len(sums)) * sums.std()
    (noisy,) = check("", a, b, sums + noise).findings
    assert "RMS error" in noisy["description"]
    (biased,) = check("", a, b, sums + 0.02 * sums.std()).findings
    assert "too high" in biased["description"]


def test_one_zeroed_output_of_typical_size_fails_by_its_line(check, gaussian):
    a, b, sums = gaussian
    median = np.argsort(np.abs(sums))[len(sums) // 2]
    outcome = check("", a, b, np.where(np.arange(len(sums)) == median, 0, sums))
    assert (outcome.status, outcome.case("recorded")["wrong"]) == (1, 1)
    assert f"Line {median + 2}: " in outcome.stdout


def test_a_repeated_row_is_no_evidence_of_a_bias(check, gaussian):
    a, b, sums = (np.repeat(column[:1], 128, axis=0) for column in gaussian)
    assert check("", a, b, sums + 0.01 * gaussian[2].std()).status == 0


def test_the_first_vectors_fill_the_adder(mxconform):
    lines = mxconform("vectors", "dot/e2m1/e2m1/f32", "--count", 8).stdout.splitlines()
    # 32 x (6 x 6) = 1152, in both signs.
    assert all(any(bits in line for line in lines) for bits in ("44900000", "c4900000"))
