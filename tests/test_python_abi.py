"""The Python package's ctypes structures against the C compiler's reading of adapter.h."""

import ctypes
import dataclasses
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
HEADER = ROOT / "adapters/include/mxconform/adapter.h"
sys.path.insert(0, str(ROOT / "python"))

from mxconform import Format, Limits, abi
from mxconform.formats import formats_in
from mxconform.operands import operands_of

STRUCTURES = {
    f"mxconform_{name.lower()}": value
    for name, value in vars(abi).items()
    if isinstance(value, type) and ctypes.Structure in value.__bases__
}


def expectations():
    for name, value in vars(abi).items():
        if name.isupper() and not name.startswith("_") and isinstance(value, int):
            yield f"MXCONFORM_{name}", value
    for name, structure in STRUCTURES.items():
        yield f"sizeof({name})", ctypes.sizeof(structure)
        for field, _ in structure._fields_:
            yield f"offsetof({name}, {field})", getattr(structure, field).offset
            yield f"sizeof((({name}*)0)->{field})", getattr(structure, field).size
    fields = dataclasses.fields(Limits)
    yield "sizeof(mxconform_limits)", 8 * len(fields)
    for index, field in enumerate(fields):
        yield f"offsetof(mxconform_limits, {field.name})", 8 * index


def test_every_constant_size_and_offset_matches_the_header():
    source = "".join(
        f'_Static_assert({expression} == {value}, "Python has {expression} = {value}");\n'
        for expression, value in expectations()
    )
    compiled = subprocess.run(
        ["cc", "-fsyntax-only", "-include", HEADER, "-x", "c", "-"],
        input=source,
        capture_output=True,
        text=True,
        check=False,
    )
    assert compiled.returncode == 0, compiled.stderr


def test_only_the_structures_of_device_sweeps_have_no_mirror():
    declared = set(re.findall(r"typedef struct (\w+)", HEADER.read_text()))
    assert declared - {*STRUCTURES, "mxconform_limits"} == {"mxconform_step", "mxconform_sweep"}


def request_with_a_format(version):
    formats = (abi.Format * 1)(abi.Format(b"ue3m2", 3, 2, -4, abi.UNSIGNED, 1, 1, 0))
    return abi.Request(version, 0, b"", 0, None, 1, formats)


def test_python_reads_formats_only_from_a_request_that_has_them():
    assert formats_in(request_with_a_format(abi.ABI_VERSION)) == {}
    assert formats_in(abi.Request(abi.REQUEST_WITH_FORMATS)) == {}
    formats = formats_in(request_with_a_format(abi.REQUEST_WITH_FORMATS))
    assert formats == {
        "ue3m2": Format(
            name="ue3m2",
            exponent_bits=3,
            mantissa_bits=2,
            bias=-4,
            sign="unsigned",
            nan_magnitudes=1,
            has_infinity=True,
            minus_zero_is_nan=False,
        )
    }
    assert formats["ue3m2"].bits == 5


@pytest.mark.parametrize(("version", "facts"), [(1, []), (2, [(b"ue3m2", b"-4")])])
def test_the_cpp_header_reads_formats_only_from_a_request_that_has_them(tmp_path, version, facts):
    source = """#include <mxconform/adapter.hpp>
        MXCONFORM_ADAPTER(lib, "mine", "1") {
          for (const auto& own : lib.formats()) lib.fact(own.name, std::to_string(own.bias));
        }"""
    library = tmp_path / "mine.so"
    flags = ["-std=c++17", "-shared", "-fPIC", "-fvisibility=hidden", f"-I{HEADER.parent.parent}"]
    subprocess.run(
        ["c++", *flags, "-x", "c++", "-", "-o", library], input=source, text=True, check=True
    )
    entry = abi.Entry(("mxconform_entry", ctypes.CDLL(str(library))))
    adapter = abi.Adapter.from_address(entry(request_with_a_format(version)))
    assert [(fact.key, fact.value) for fact in adapter.facts[: adapter.fact_count]] == facts
    assert adapter.abi_version == 1


def test_a_float_scale_is_shown_in_its_own_type_and_as_a_table():
    name = "gemm/e4m3/e4m3/f16:a-block=row:a-scale-type=bf16:b-block=tensor:b-scale-type=f32"
    a_scales, _, b_scales, _ = operands_of(name).inputs
    rows = abi.Tensor(rows=5, columns=1, row_stride=1, column_stride=1, type=abi.U16)
    whole = abi.Tensor(rows=1, columns=1, row_stride=1, column_stride=1, type=abi.F32)
    assert (a_scales.type_name(rows), a_scales.geometry(rows)[0]) == ("bfloat16", (5, 1))
    assert (b_scales.type_name(whole), b_scales.geometry(whole)[0]) == ("float32", (1, 1))
