"""The Python package's ctypes structures against the C compiler's reading of adapter.h."""

import ctypes
import dataclasses
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
HEADER = ROOT / "adapters/include/mxconform/adapter.h"
sys.path.insert(0, str(ROOT / "python"))

from mxconform import Limits, abi

STRUCTURES = {
    f"mxconform_{name.lower()}": value
    for name, value in vars(abi).items()
    if isinstance(value, type) and ctypes.Structure in value.__bases__
}


def expectations():
    for name in ("ABI_VERSION", "MAX_OPERANDS", "U8", "U16", "U32", "F32", "F64"):
        yield f"MXCONFORM_{name}", getattr(abi, name)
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
