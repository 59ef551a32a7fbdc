"""What `check` makes of files as people have them, and of broken ones."""

import io
import os
import pickle
import resource
import subprocess

import numpy as np
import pytest
from conftest import PROGRAM
from converter import record, vectors

ENCODE = "encode/f32/e4m3/sat"
HALF = "encode/f16/e4m3/sat"
QUANTIZE = "quantize/f32/e2m1/floor"
DOT = "dot/e2m1/e2m1/f32"

# From OFP8's table: 1 is 0x38, 448 is 0x7e, and -2^-9 is 0x81.
ROWS = [(0x3F800000, 0x38), (0x43E00000, 0x7E), (0xBB000000, 0x81)]
# 1 is 0x38 and 2 is 0x40.
RIGHT, WRONG = "0x3f800000,0x38", "0x40000000,0x11"
# Two products of 1 and 1. Under two scales of 2 their sum is 8.
TWO_ONES, TWO, EIGHT = "0x22" + "0" * 30, "0x40000000", "0x41000000"


@pytest.fixture
def check(mxconform, tmp_path):
    def run(content, *options, operation=ENCODE):
        if isinstance(content, np.ndarray):
            content = saved(content)
        (tmp_path / "rows").write_bytes(content.encode() if isinstance(content, str) else content)
        return mxconform("check", operation, "rows", *options)

    return run


def saved(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def lines(pattern, rows=ROWS):
    return "".join(pattern.format(*row) for row in rows)


def structured(*fields):
    return np.array(ROWS, list(zip(("input", "output"), fields, strict=True)))


def as_floats():
    return structured("<u4", "u1").view([("Input", "<f4"), ("Output", "i1")])


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("input,output\n" + lines("{:#x},{:#x}\n"), ()),
        ("\ufeffINPUT;Output\r\n" + lines("0X{:X};{:X}\r\n\r\n;\r\n"), ()),
        ('Run 7, "lot" 3\nsep=;\n\nnote\toutput\tinput\n' + lines('"a\n,b"\t{1:x}\t"{0:x}"\n'), ()),
        ("// input output\n" + lines("  32'h{:_x}   8'b{:_b} // fine\n# so far\n"), ()),
        ("// input output\n" + lines("{:08x}_{:02x}\n"), ()),
        ("| input | output |\n" + lines("| {:x} | 8'd{} |\n"), ()),
        ("input, output\n" + lines("{}, {}\n"), ("--radix", "decimal")),
        (lines("7 {1:x} {0:x}\n").rstrip(), ("--columns=-,output,input",)),
        ("FPU input and output log\ninput,output\n" + lines("{:#x},8'sh{:x} # ok\n"), ()),
        ("#,input,output,note\n" + lines('#7,{:#x},{:#x},3" wafer\n'), ()),
        (structured("<u4", "u1"), ()),
        (structured(">u4", "<i8"), ()),
        (
            structured("<u4", "u1").astype(
                np.dtype([("input", "u4"), ("output", "u1")], align=True)
            ),
            (),
        ),
        (as_floats(), ()),
        (np.array(ROWS), ()),
        (np.asfortranarray(np.array(ROWS, "<u4")[:, ::-1]), ("--columns", "output,input")),
    ],
    ids=range(16),
)
def test_a_table_reads_the_same_however_it_is_saved(check, content, options):
    outcome = check(content, *options)
    assert outcome.status == 0, outcome.stdout + outcome.stderr
    recorded = outcome.case("recorded")
    assert (recorded["checked"], recorded["counters"]["inputs covered at tier quick"]) == (3, 3)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "rows: it is empty"),
        ("input,output\n\n", "rows: it has no rows"),
        ("input,expected\n0x0,0x0\n", "names the columns input,output"),
        ("input,output,input\n", "rows:1: two columns are named input"),
        ("input,output\n0x0,0x0\n0x0,0x1F3\n", "rows:3: column output: 1F3 does not fit e4m3"),
        ("input,output\n1.00E+05,0x0\n", "rows:2: column input: '1.00E+05' is not a bit pattern"),
        ("input output expected\n3f800000    38\n", "rows:2: it has 2 cells, and the table 3"),
        ("output,input\n#N/A,0x0\n", "rows:2: column output: '#N/A' is not a bit pattern"),
        ('input,output,note\n0,0,"a\nand "b\n', "rows:3: a quote that opens a cell is not closed"),
        ("input,output\n0x0,4'h38\n", "is wider than its 4 bits"),
        ("input,output\n0x0\n", "rows:2: column output: the cell is empty"),
        ("input,output\n3f80xxxx,38\n", "rows:2: column input: this input has x or z bits"),
        ("input,output\n40000000,40\n", "say which with --radix"),
        ("input,output\n1065353216,56\n", "say --radix decimal"),
        ("input,output\n".encode("utf-16"), "not UTF-8"),
        ("input,output\n" + "0" * 2**21, "rows:2: a row has at most 1048576 bytes"),
        ("title\n" * 200 + "input,output\n0,0\n", "first 100 lines"),
        (structured("<u4", "u1")[:0], "rows: it has no rows"),
        (saved(structured("<u4", "u1"))[:-2], "rows: row 2: the file ends here"),
        (2 * saved(structured("<u4", "u1")), "more follows the array"),
        (np.array([(0, 0), (0, 256)]), "rows: row 1: column output: 0x100 does not fit e4m3"),
        (structured("<f8", "u1"), "column input: its type '<f8' does not hold the bits of f32"),
        (np.zeros((3, 3), "u4"), "a row has 3 items, where its columns take 2"),
        (np.zeros(3, "u4"), "save a structured array with the fields input,output"),
        (np.array([[None, None]]), "which is no number"),
        (b"\x93NUMPY\x02\x00\xff\xff\xff\x7f", "a header has at most 65535 bytes"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 70 else "",
)
def test_a_bad_table_is_refused_with_its_place(check, content, message):
    outcome = check(content)
    assert (outcome.status, message in outcome.stderr) == (2, True), outcome.stderr
    assert not (outcome.out / "result.json").exists()


@pytest.mark.parametrize(
    ("operation", "row"),
    [
        (ENCODE, "3f800000 xx"),
        (ENCODE, "3f800000 0x"),
        (ENCODE, "3f800000 8'b0011_100z"),
        (ENCODE, "0x3f800000 0x3Z"),
        ("decode/e4m3/f16", "0a 0x00"),
    ],
)
def test_an_undefined_output_fails_by_its_line_and_covers_nothing(check, operation, row):
    outcome = check(f"input output\n\n{row}\n", "--radix", "hex", operation=operation)
    assert outcome.status == 1, outcome.stderr
    assert "Line 3: the output has x or z bits" in outcome.stdout
    assert outcome.case("recorded")["counters"]["inputs covered at tier quick"] == 0


def refused(outcome, message):
    assert (outcome.status, message in outcome.stderr) == (2, True), outcome.stdout + outcome.stderr


def checked(outcome):
    assert outcome.status == 0, outcome.stdout + outcome.stderr
    return outcome.case("recorded")["checked"]


@pytest.mark.parametrize(
    ("row", "header"),
    [
        (WRONG, "input,output"),
        ("40000000;11", "input,output,note"),
        ('"0x40000000","0x11",two', "input,output,note"),
        ("late,11,40000000", "note,output,input"),
        ("0x40000000,#N/A", "input,output"),
        ("32'h40000000 8'h11 // two", "input output"),
        ("4000000_11", "// input output"),
    ],
)
def test_a_row_above_the_header_is_refused(check, row, header):
    refused(check(f"Run 7\n{row}\n{header}\n"), "rows:2: this row is above the header")


@pytest.mark.parametrize(
    "title",
    ["12 Dec 2024", "2024-01-05 12:00", "seed,0x1234", "Run 7, lot 3", "2024", "FP8,,", "# 1 of 2"],
)
def test_a_title_is_no_row(check, title):
    assert checked(check(f"{title}\ninput,output\n{RIGHT}\n")) == 1


@pytest.mark.parametrize(
    "table",
    [
        f'input,output,note\n{RIGHT},"\n{WRONG},x\n{WRONG},"\n{RIGHT},x\n',
        f'input,output,note\n{RIGHT},"\n{WRONG},"\n',
        f'note,input,output\n"a,{WRONG}\nb",{RIGHT}\n',
        'input,note,output\n40000000,"a,11\n3f800000,b",38\n',
    ],
)
def test_a_row_between_stray_quotes_is_refused(check, table):
    refused(check(table), "rows:3: this row is inside a quote that line 2 opens")


def test_a_note_may_still_have_several_lines(check):
    assert checked(check(f'input,output,note\n{RIGHT},"one,\n2 of 3\nend"\n{RIGHT},x\n')) == 2


def test_a_carriage_return_in_a_comment_hides_no_row(check):
    refused(check(f'input,output\n{RIGHT} // "a"\r{WRONG}\n'), "rows:2: lines end in a bare")


def test_a_numbered_row_with_a_comma_in_its_note_is_no_comment(check):
    assert check(f'#,input,output,note\n#1,{RIGHT},a\n#2,{WRONG},"b, c"\n').status == 1


@pytest.mark.parametrize(
    ("table", "options"),
    [
        ("input output\n#40000000 11\n3f800000 38\n", ()),
        ("// input output\n// 40000000_11\n3f800000_38\n", ()),
        ("/*\n4000000011\n*/\n3f80000038\n", ()),
        (f"Run 7\n#{WRONG}\ninput,output\n{RIGHT}\n", ()),
        ("// Run 7\n# 40000000 11\n3f800000 38\n", ("--columns", "input,output")),
    ],
)
def test_a_row_in_any_comment_is_counted(check, table, options):
    assert "rows commented out: 1, first line 2" in check(table, *options).stdout


def test_a_path_in_a_note_opens_no_comment(check):
    assert check(f"input,output,note\n{RIGHT},a/*.log\n{WRONG},*/b\n").status == 1


def test_a_second_array_is_not_passed_over_in_fortran_order(check):
    refused(check(2 * saved(np.asfortranarray(np.array(ROWS, "u4")))), "more follows the array")


def dot_table(header, result):
    return f"{header}\n0x80,{TWO_ONES},0x80,{TWO_ONES},{result}\n"


@pytest.mark.parametrize(("result", "status"), [(EIGHT, 0), (TWO, 1)])
def test_scales_may_have_the_names_of_a_python_adapter(check, result, status):
    assert check(dot_table("a_scales,a,b_scales,b,output", result), operation=DOT).status == status


@pytest.mark.parametrize("names", [("scale_a", "scale_b"), ("xa", "xb"), ("a_scale", "")])
def test_scales_under_other_names_are_refused_until_named_or_skipped(check, names):
    table = dot_table("{},a,{},b,output".format(*names), EIGHT)
    refused(check(table, operation=DOT), "may be an operand, and would be ignored")
    assert checked(check(table, "--columns=a_scale,a,b_scale,b,output", operation=DOT)) == 1
    assert check(table, "--columns=a_scale,a,-,b,output", operation=DOT).status == 1


@pytest.mark.parametrize("name", ["scale", "Global Scale", "random", "amax", "output.1", "input2"])
def test_an_operand_that_the_operation_lacks_is_refused(check, name):
    table = f"input,{name},output\n0x3f800000,2.0,0x38\n"
    refused(check(table), "skip it with --columns=input,-,output")
    assert checked(check(table, "--columns=input,-,output")) == 1


def test_a_field_of_an_array_may_be_an_operand_too(check):
    table = np.zeros(2, [("a", "u1", 32), ("b", "u1", 32), ("bias", "f4"), ("output", "f4")])
    refused(check(table, operation=DOT), "column bias may be an operand")
    assert checked(check(table, "--columns=a,b,-,output", operation=DOT)) == 2


def test_labels_and_notes_are_no_operands(check):
    table = f",Cycle,a,b,output,who,\n0,17,{TWO_ONES},{TWO_ONES},{TWO},Ann,see below\n"
    assert checked(check(table, operation=DOT)) == 1


def test_a_plain_array_whose_scales_could_pass_for_codes_must_name_them(check):
    table = np.zeros((2, 2 * (1024 + 32) + 1), "u4")
    refused(check(table, operation=DOT), "may or may not include scales")
    assert checked(check(table, "--columns=a_scale,a,b_scale,b,output", operation=DOT)) == 2


def test_an_expected_addend_is_not_ignored(check, tmp_path):
    (tmp_path / "wanted.csv").write_text(f"a,b,c\n{TWO_ONES},{TWO_ONES},{TWO}\n")
    table = f"a,b,output\n{TWO_ONES},{TWO_ONES},{TWO}\n"
    refused(check(table, "--expect", "wanted.csv", operation=DOT), "wanted.csv: column c")


def test_what_icarus_writes_with_writememh_is_read(check, tmp_path):
    (tmp_path / "dump.v").write_text(
        "module dump; reg [39:0] rows[0:39]; integer i; initial begin\n"
        "for (i = 0; i < 40; i = i + 1) rows[i] = {32'h3f800000, 8'h38};\n"
        "rows[20] = {32'h40000000, 8'h11}; rows[21] = {32'h0, 4'h0, 4'hx};\n"
        '$writememh("dump.memh", rows); end endmodule\n'
    )
    subprocess.run("iverilog dump.v && vvp a.out", shell=True, cwd=tmp_path, check=True)
    outcome = check((tmp_path / "dump.memh").read_text())
    recorded = outcome.case("recorded")
    assert (outcome.status, recorded["checked"], recorded["wrong"]) == (1, 40, 2)
    assert "taken as input,output" in outcome.stdout
    assert "commented out" not in outcome.stdout


@pytest.mark.parametrize(
    ("table", "options"),
    [
        ("@0\n" + lines("{:08x}{:02x}\n"), ()),
        ("/* memory\n * of run 7 */\n" + lines("@1f {:08X}{:02X} /* a */ // b\n"), ()),
        ("/* output input */\n" + lines("/* 1 */ {1:02x}_{0:08x}\n@ff // next\n"), ()),
        (lines("{1:02x}{0:08x}\n"), ("--columns", "output,input")),
        ("time input output\n" + lines("@10 {:x} {:x}\n"), ()),
    ],
)
def test_addresses_and_block_comments_are_passed_over(check, table, options):
    assert checked(check(table, *options)) == 3


def test_a_joined_word_shows_the_length_of_a_product(check):
    blocks = "8080" + 2 * TWO_ONES[2:]
    table = f"{blocks}{blocks}41800000\n"
    assert checked(check(table, "--columns=a_scale,a,b_scale,b,output", operation=DOT)) == 1


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("3f80000038\n/* a\n4000000011\n", "rows:2: this /* is never closed"),
        ("3f80000038\n400000011\n", "rows:2: it has one word, of 9 digits"),
        ("3f80000038\n0000000011 0000000000\n", "rows:2: the rows above are one word each"),
        ("3f80000038\nxxxxxxxxxx\n", "rows:2: column input: this input has x or z bits"),
        ("input output\n3f800000 38\n3f80000038\n", "rows:3: it has 1 cells"),
        ("# input output\n# 3f800000 38\n", "it has no rows outside comments"),
    ],
)
def test_a_bad_memory_dump_is_refused(check, table, message):
    refused(check(table), message)


def test_an_array_of_float8_e5m2_holds_only_that_format(check):
    # As ml_dtypes describes it. 0x3c is 1.
    table = saved(np.array([(1, 0x3C)], [("input", "<f4"), ("output", "u1")]))
    table = table.replace(b"'|u1'", b"'<f1'")
    assert checked(check(table, operation="encode/f32/e5m2/sat")) == 1
    refused(check(table), "its type '<f1' does not hold the bits of e4m3")


@pytest.mark.parametrize("kind", ["<i2", ">i4", "<i8", "text"])
def test_a_negative_int8_code_may_be_in_a_wider_integer(check, kind):
    def outcome(code):
        if kind == "text":
            table = f"input,output\n0xbf800000,{code}\n"
        else:
            table = np.array([(-1, code)], [("input", "<f4"), ("output", kind)])
        return check(table, "--radix", "decimal", operation="encode/f32/int8/sat")

    assert (outcome(-64).status, outcome(-63).status, outcome(-128).status) == (0, 1, 1)
    refused(outcome(-129), "does not fit int8")


def test_text_in_place_of_a_block_is_not_counted_as_digits(check):
    refused(
        check(f"a,b,output\nn/a,{TWO_ONES},{TWO}\n", operation="dot/e4m3/e2m1/f32"), "'n/a' is not"
    )


def test_an_archive_or_a_pickle_is_called_that(check):
    archive = io.BytesIO()
    np.savez(archive, rows=structured("<u4", "u1"))
    refused(check(archive.getvalue()), "it is a zip archive, as .npz, .pt and .xlsx files are")
    refused(check(pickle.dumps(ROWS)), "it is a Python pickle")


def test_an_x_among_bare_outputs_is_no_prefix(check):
    rows = ["0x38,3f800000\n", "0x00,0X000000\n"]
    assert check("input,output\n" + "".join(rows), operation="decode/e4m3/f32").status == 1
    outcome = check("input,output\n" + "".join(rows[::-1]), operation="decode/e4m3/f32")
    assert (outcome.status, "line 2 could be an unknown digit" in outcome.stderr) == (2, True)


def test_an_x_keeps_a_format_from_conforming(check):
    outcome = check("input,output\n0x3c00,x\n", operation=HALF)
    assert outcome.result["formats"]["mxfp8-e4m3"] == "failing"


def test_rows_that_are_commented_out_are_counted(check):
    assert "rows commented out: 1" in check("input,output\n#0x0,0x1\n# no row\n0x0,0x0\n").stdout


def test_an_affine_offset_that_is_nan_is_not_judged(check):
    table = "input,scale,offset,output\n0x3f800000,0x3f800000,0x7fc00000,0x07\n"
    outcome = check(table, operation="affine/f32/uint8")
    assert (outcome.status, outcome.case("recorded")["counters"]["not judged"]) == (3, 1)


def test_columns_and_radix_leave_the_expected_vectors_alone(mxconform, check):
    mxconform("vectors", HALF, "--count", 9, "--out", "rows.memh")
    table = record("reference", HALF, vectors(HALF, "--count", 9)).tolist()
    options = "--columns=-,input,output", "--radix", "decimal", "--expect", "rows.memh"
    assert check(lines("1 {} {}\n", table), *options, operation=HALF).status == 0


def test_repeats_may_differ_only_where_several_results_are_permitted(check):
    assert check("input,output\n0x7fc00000,0x7f\n0x7fc00000,0xff\n").status == 0
    assert check("input,output\n0x3f800000,0x38\n0x3f800000,0x39\n").status == 1
    # -2 may saturate to -128 or to -127, but not now to one and now to the other.
    both = "input,output\n0xc1000000,0x80\n0xc1000000,0x81\n"
    assert check(both, operation="encode/f32/int8/sat").status == 1


def test_only_a_whole_table_counts_as_tier_full(check):
    table = record("reference", HALF, vectors(HALF))
    assert len(table) == 2**16
    whole = check(table, "--name", "fpu", "--version", "r2", operation=HALF).result
    assert (whole["selection"]["tier"], whole["selection"]["cases"]) == ("full", [])
    assert (whole["target"]["name"], whole["target"]["version"]) == ("fpu", "r2")

    table[0] = table[1]
    outcome = check(table, operation=HALF)
    assert outcome.status == 0
    assert "65,535 of 65,536 planned inputs (99.99%)" in outcome.stdout
    assert "tier full: not run" in outcome.result["format_reasons"]["mxfp8-e4m3"]


@pytest.mark.parametrize("name", ["rows.csv", "rows.memh", "rows.npy"])
@pytest.mark.parametrize("operation", [ENCODE, QUANTIZE])
def test_a_row_that_was_expected_and_is_missing_is_named(mxconform, check, operation, name):
    assert mxconform("vectors", operation, "--count", 50, "--out", name).status == 0
    table = record("reference", operation, vectors(operation, "--count", 50))
    assert check(table, "--expect", name, operation=operation).status == 0
    outcome = check(np.delete(table, 7), "--expect", name, operation=operation)
    assert outcome.status == 3
    place = {"rows.csv": "line 9", "rows.memh": "line 11", "rows.npy": "row 7"}[name]
    assert f"1 of the inputs in {name}, first that of {place}" in outcome.stdout


def test_a_table_gets_the_finding_that_a_run_gets(mxconform, check):
    operation = "encode/f16/int8/sat"
    ran = mxconform("run", "faulty:double-round-bf16", "--only", operation).case("every-input")
    table = record("faulty:double-round-bf16", operation, vectors(operation))
    recorded = check(table, operation=operation).case("recorded")
    assert recorded["map"] == ran["map"]
    for field in ("count", "input", "got", "ranges", "diagnosis", "digest", "clause"):
        assert recorded["findings"][0][field] == ran["findings"][0][field]


@pytest.mark.parametrize(
    ("target", "operation", "diagnosis"),
    [
        ("faulty:ties-away", "encode/f32/e2m1/sat", "On every row this matches rounding ties away"),
        ("faulty:other-scale-rule", "quantize/f32/e4m3/floor", "matches even"),
        ("faulty:nibbles-swapped", "pack/e2m1", "right under :pack=high-first"),
    ],
)
def test_a_sample_is_diagnosed(check, target, operation, diagnosis):
    table = record(target, operation, vectors(operation, "--count", 2000))
    assert diagnosis in check(table, operation=operation).stdout


def test_tier_full_streams_from_one_program_to_the_other(tmp_path):
    operation = "scaled-encode/bf16/e2m1/sat"
    writer = subprocess.Popen(
        [PROGRAM, "vectors", operation, "--tier", "full", "--format", "npy"], stdout=subprocess.PIPE
    )
    reader = subprocess.Popen(
        [PROGRAM, "check", operation, "-"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        cwd=tmp_path,
    )
    reader.stdin.write(os.read(writer.stdout.fileno(), 256).replace(b"'expected'", b"'output'  "))
    reader.stdin.flush()
    subprocess.run(["cat"], stdin=writer.stdout, stdout=reader.stdin, check=True)
    assert b"16,777,216 of 16,777,216 planned inputs" in reader.communicate()[0]
    assert (writer.wait(), reader.returncode) == (0, 0)


def test_vectors_that_cannot_be_written_leave_no_file(mxconform, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    options = {"preexec_fn": limit, "restore_signals": False}
    outcome = mxconform("vectors", ENCODE, "--out", "rows.csv", **options)
    assert (outcome.status, "cannot be written" in outcome.stderr) == (3, True)
    assert not (tmp_path / "rows.csv").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((QUANTIZE + ":scales=cublas",), "leave out the options pack, scales and axis"),
        ((ENCODE, "--tier", "deep"), "too large for a table"),
        (("dot/e4m3/e4m3/f32", "--length", 48), "a multiple of 32, or less"),
        (("dot/e4m3/e4m3/f32", "--length", 1 << 20), "--length is at most"),
        ((ENCODE, "--count", 0), "--count takes a number from 1"),
    ],
)
def test_refused_vectors_leave_an_earlier_file_alone(mxconform, tmp_path, arguments, message):
    (tmp_path / "rows.csv").write_text("mine")
    outcome = mxconform("vectors", *arguments, "--out", "rows.csv")
    assert (outcome.status, message in outcome.stderr) == (2, True), outcome.stderr
    assert (tmp_path / "rows.csv").read_text() == "mine"


def test_a_spreadsheet_takes_no_cell_for_a_number_or_a_formula(mxconform):
    for operation in (ENCODE, "decode/e5m2/f32", "limits/e4m3", "dot/e5m2/e2m1/f16", QUANTIZE):
        text = mxconform("vectors", operation, "--count", 1000).stdout
        cells = {cell for line in text.splitlines()[1:] for cell in line.split(",")}
        assert len(cells) > 10
        assert all(cell.startswith("0x") or cell[0].isalpha() for cell in cells)
        assert not cells & {"nan", "inf"}
