"""Dot products and GEMM through the program: run, explain and check."""

import re

import pytest
from conftest import ROOT

CAPTURES = ROOT.parent / "shared" / "captures"
QUICK = ("--tier", "quick", "--jobs", 1)
DOT = "dot/e4m3/e4m3/f32"
ONES = "38" * 32
needs_captures = pytest.mark.skipif(not CAPTURES.is_dir(), reason=f"{CAPTURES} is not here")


def accumulator(outcome, case="accumulator"):
    (text,) = outcome.case(case)["choices"]["accumulator"]["values"]
    return text


@pytest.mark.parametrize(
    "operation",
    [
        "dot/int8/e3m2/f16:addend=f16:b-pack=dense",
        "dot/e2m1/f16/f32:a-pack=split:a-scales=aiter:accumulate=f32",
        "gemm/e5m2/e2m3/bf16:a-axis=0:b-scales=none:addend=bf16",
        "gemm/nvfp4/nvfp4/f32:tensor-scale=f32:a-scales=cublas:padding=zero:accumulate=exact",
    ],
)
def test_the_reference_passes_with_any_operands(mxconform, operation):
    outcome = mxconform("run", "reference", "--only", operation, *QUICK, "--strict")
    assert outcome.status == 0, outcome.stdout
    assert accumulator(outcome).startswith("loses nothing")


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("wrong-block-scale", "block 4 of B had the scale of block 3"),
        ("block-repeated", "block 2 were added twice"),
        ("long-k-cut", "from k = 1024 on were left out"),
        ("lane-dropped", "element 21 of a block were left out"),
        ("last-tile-unwritten", "never written"),
        ("one-operand-swapped", "B is read high nibble first"),
        ("padding-consumed", "padded with zeros"),
    ],
)
def test_a_structural_fault_is_located(mxconform, fault, cause):
    outcome = mxconform("run", f"faulty:{fault}", "--case", "shapes", *QUICK)
    assert outcome.status == 1
    assert cause in outcome.stdout


def test_a_short_accumulator_breaks_only_its_declaration_and_is_identified(mxconform):
    outcome = mxconform("run", "faulty:short-accumulator", *QUICK)
    assert outcome.status == 1
    assert {finding["level"] for finding in outcome.findings} == {"declaration"}
    assert "keeps 13 fraction bits after alignment, 32 products a step, truncates" in outcome.stdout
    replay = outcome.findings[0]["replay"].split()
    assert "--input" in replay
    assert mxconform(*replay[1:]).status == 1


@pytest.mark.parametrize(
    ("variant", "identified"),
    [
        ("sum-ada", "keeps 13 fraction bits after alignment, 16 products a step, truncates"),
        ("sum-hopper", "32 products a step, truncates to 13 fraction bits; matches hopper"),
        ("sum-dequantized", "1 product a step, rounds to 23 fraction bits (ties-to-even)"),
        ("sum-pairwise", "fits no model; first loses a term beside one 2^24 times as large"),
    ],
)
def test_an_undeclared_accumulator_is_identified(mxconform, variant, identified):
    outcome = mxconform("run", f"legal:{variant}", "--only", DOT, "--case", "accumulator", *QUICK)
    assert outcome.status == 0
    assert identified in accumulator(outcome)


def test_declared_shapes_are_kept_to_and_reported(mxconform, compile_adapter):
    adapter = compile_adapter(
        """
        #include <cmath>
        #include <mxconform/adapter.hpp>
        using u8 = std::uint8_t;
        double value(u8 code) {
          const double values[] = {0, 0.5, 1, 1.5, 2, 3, 4, 6};
          return code & 8 ? -values[code & 7] : values[code & 7];
        }
        double scale(u8 code) { return code == 255 ? NAN : std::ldexp(1, code - 127); }
        MXCONFORM_ADAPTER(lib, "tile", "1") {
          lib.add("gemm/e2m1/e2m1/f32:accumulate=f64", [](const mxconform::Call& call) {
            const auto in = [&](int i, size_t row) { return mxconform::input<u8>(call, i).row(row); };
            const auto out = mxconform::output<float>(call, 0);
            if (out.rows() != 16 || out.columns() != 8 || call.length != 64) throw 0;
            for (size_t m = 0; m < 16; ++m)
              for (size_t n = 0; n < 8; ++n) {
                double sum = 0;
                for (size_t k = 0; k < 64; ++k)
                  sum += scale(in(0, m)[k / 32]) * value(in(1, m)[k]) *
                         scale(in(2, n)[k / 32]) * value(in(3, n)[k]);
                out.row(m)[n] = sum;
              }
          }).rows(16, 16).columns(8, 8).length(64, 64).contiguous();
        }"""
    )
    outcome = mxconform("run", adapter, *QUICK)
    assert outcome.status == 0, outcome.stdout + outcome.stderr
    assert "N above 8; K not a multiple of 64" in outcome.case("shapes")["not_run"]


def test_explain_gives_the_sum_its_range_and_each_model(mxconform):
    text = mxconform("explain", DOT, "7f", "7038", "7f", "7038").stdout
    assert "sum 16385" in text
    assert "hopper gives 16384" in text
    text = mxconform("explain", f"{DOT}:accumulate=f32", "7f,7038,7f,7038").stdout
    assert "permitted  16385 (0x46800200)\n" in text


def check_capture(mxconform, device, element, model=""):
    operation = f"dot/{element}/{element}/f32" + (model and f":accumulate={model}")
    path = CAPTURES / f"{device}_{element}.txt"
    return mxconform("check", operation, path, "--columns", "a,b,c,output")


@needs_captures
@pytest.mark.parametrize("element", ["e4m3", "e5m2"])
@pytest.mark.parametrize(
    ("device", "model"), [("ada", "ada"), ("h100", "hopper"), ("b200", "emulated")]
)
def test_check_finds_the_one_model_that_reproduces_a_capture(mxconform, device, element, model):
    outcome = check_capture(mxconform, device, element)
    assert outcome.status == 0
    assert outcome.case("recorded")["counters"][f"reproduced by {model}"] == 4000
    assert re.match(rf"[a-z0-9, ]*\b{model}\b.* every row", accumulator(outcome, "recorded"))
    if device != "b200":
        assert f"Accumulator: {model} reproduces every row" in outcome.stdout
    assert "conformant" not in outcome.result["formats"].values()


@needs_captures
@pytest.mark.parametrize(
    ("model", "verdict"), [("hopper", "pass"), ("ada", "fail"), ("f32", "fail"), ("cdna4", "warn")]
)
def test_a_mismatch_fails_only_a_model_that_captures_confirm(mxconform, model, verdict):
    assert check_capture(mxconform, "h100", "e4m3", model).case("recorded")["verdict"] == verdict


@pytest.fixture
def check(mxconform, tmp_path):
    def run(text, *options, operation=DOT):
        (tmp_path / "rows.csv").write_bytes(text.encode())
        return mxconform("check", operation, "rows.csv", *options)

    return run


SPACED = " ".join(["0x38"] * 32)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (f"a,b,a_scale,output\n{ONES},{ONES},80,42800000\n", ()),
        (f'\ufeffRun 7\r\n\r\nOutput;Note;B;A Scale;A\r\n42800000;"x;\r\ny";{ONES};80;{ONES}', ()),
        (f"# a b a_scale output\n\n// c\n{ONES}  256'h{ONES}\t8'd128 32'h4280_0000 // 64\n", ()),
        (f'a\tb\ta_scale\toutput\t\n"{SPACED}"\t{SPACED}\t0X80\t0x42800000\t\n\t\t\t\n', ()),
        (f"1 {ONES} {ONES} 80 42800000\n", ("--columns=-,a,b,a_scale,output",)),
        (f"a,b,a_scale,output\n{'56 ' * 32},{'56 ' * 32},128,1115684864\n", ("--radix", "10")),
    ],
)
def test_check_reads_a_row_however_it_is_written(check, text, options):
    outcome = check(text, *options)
    assert outcome.status == 0, outcome.stdout + outcome.stderr
    assert outcome.case("recorded")["counters"]["error 0"] == 1


@pytest.mark.parametrize("codes", ["2" * 32, "02" * 32])
def test_check_takes_one_or_two_digits_for_an_fp4_code(check, codes):
    outcome = check(f"a,b,output\n{codes},{codes},42000000\n", operation="dot/e2m1/e2m1/f32")
    assert outcome.status == 0


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (f"{ONES[2:]},{ONES},0", "rows.csv:2: column b: it has 32 codes, not 31"),
        (f"{ONES},{ONES}{ONES},0", "rows.csv:2: column b: it has 64 codes, not 32"),
        (f"{ONES},1f3 {SPACED},0", "rows.csv:2: column b: 1f3 does not fit e4m3"),
        (f"{ONES},{ONES},32.0", "rows.csv:2: column output: '32.0' is not a bit pattern"),
        (f"{ONES},{ONES}", "rows.csv:2: column output: the cell is empty"),
        (f"{ONES},{ONES},0,0", "rows.csv:2: it has 4 cells"),
        (f"{'38 ' * 32},{'38 ' * 32},42000000", "say which with --radix"),
        (f'"{ONES},{ONES},0', "ends inside quotes"),
        pytest.param("3" * 2**21, "rows.csv:2: a row has at most", id="long"),
        ("", "it has no rows"),
    ],
)
def test_check_names_what_it_cannot_read(check, row, message):
    outcome = check(f"a,b,output\n{row}\n")
    assert (outcome.status, message in outcome.stderr) == (2, True), outcome.stderr
    assert not (outcome.out / "result.json").exists()


@pytest.mark.parametrize("output", ["41f80000", "32'hxxxxxxxx", "4200zz00"])
def test_check_fails_a_wrong_or_undefined_output_by_its_line(check, output):
    outcome = check(f"a,b,output\n{ONES},{ONES},42000000\n\n{ONES},{ONES},{output}\n")
    assert outcome.status == 1
    assert "Line 4: " in outcome.stdout


def test_check_is_incomplete_without_an_expected_row(check, tmp_path):
    zeros = "00" * 32
    (tmp_path / "vectors.csv").write_text(f"a,b\n{ONES},{ONES}\n{ONES},{zeros}\n")
    text = f"a,b,output\n{ONES},{ONES},42000000\n{ONES},{ONES},42000000\n"
    outcome = check(text, "--expect", "vectors.csv")
    assert outcome.status == 3
    assert "first that of line 3" in outcome.stdout
    assert check(f"{text}{ONES},{zeros},0\n", "--expect", "vectors.csv").status == 0


@pytest.mark.parametrize("multiple", [32, 512])
def test_a_bf16_accumulator_is_judged_in_every_case(mxconform, compile_adapter, multiple):
    adapter = compile_adapter(
        """
        #include <cmath>
        #include <mxconform/adapter.hpp>
        using u8 = std::uint8_t;
        MXCONFORM_ADAPTER(lib, "long-tile", "1") {
          lib.add("dot/int8/int8/f32:a-scales=none:b-scales=none:accumulate=bf16",
                  [](const mxconform::Call& call) {
            const auto a = mxconform::input<u8>(call, 0), b = mxconform::input<u8>(call, 1);
            for (size_t row = 0; row < a.rows(); ++row) {
              int sum = 0;
              for (size_t k = 0; k < call.length; ++k)
                sum += std::int8_t(a(row, k)) * std::int8_t(b(row, k));
              mxconform::output<float>(call, 0)[row] = std::ldexp(sum, -12);
            }
          }).length(MULTIPLE);
        }""",
        "-O2",
        f"-DMULTIPLE={multiple}",
    )
    outcome = mxconform("run", adapter, "--case", "*dense", "--case", "random")
    assert outcome.status == 0, outcome.stdout + outcome.stderr
    assert outcome.case("dense")["counters"]["not judged"] > 0
