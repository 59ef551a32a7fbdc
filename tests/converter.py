"""Passes test vectors through one of the built adapters, as a user's own testbench would."""

import ctypes
import functools
import io
import re
import shutil
import subprocess
import sys
import tempfile

import numpy as np
from conftest import BUILD, PROGRAM, ROOT

sys.path.insert(0, str(ROOT / "python"))
from mxconform import abi

OUTPUTS = {
    "expected_scale": "scale",
    "expected": "output",
    "expected_amax": "amax",
    "expected_reciprocal": "reciprocal",
}
ANSWERS = {*OUTPUTS, "mask", "scale_mask", "amax_mask", "reciprocal_mask", "lowest", "highest"}
TYPES = {1: abi.U8, 2: abi.U16, 4: abi.F32, 8: abi.F64}


@functools.lru_cache(maxsize=4)
def vectors(operation, *options):
    command = [PROGRAM, "vectors", operation, "--format", "npy", *map(str, options)]
    return np.load(io.BytesIO(subprocess.run(command, capture_output=True, check=True).stdout))


def offered(target, wanted=None, formats=()):
    """The operations of `reference`, or of a member of a family such as `faulty:ties-away`."""
    family, _, variant = target.partition(":")
    # An adapter's entry is called once in a process, so each use gets a copy of the library.
    with tempfile.NamedTemporaryFile(suffix=".so") as copy:
        shutil.copyfile(BUILD / "lib" / "mxconform" / f"{family}.so", copy.name)
        library = ctypes.CDLL(copy.name)
    names = (ctypes.c_char_p * 1)(abi.text(wanted))
    request = abi.Request(abi.REQUEST_WITH_FORMATS, 0, variant.encode(), int(bool(wanted)), names)
    request.format_count, request.formats = len(formats), (abi.Format * len(formats))(*formats)
    address = abi.Entry(("mxconform_entry", library))(ctypes.byref(request))
    adapter = abi.Adapter.from_address(address)
    return {entry.name.decode(): entry for entry in adapter.operations[: adapter.operation_count]}


def tensor(array, name):
    rows, columns = len(array), array.size // len(array)
    kind = abi.U32 if name == "random" else TYPES[array.itemsize]
    address = array.ctypes.data
    return abi.Tensor(address, rows, columns, columns, 1, kind, address, array.nbytes)


def call(operation, length, inputs, outputs):
    arguments = abi.Call(length, len(inputs), len(outputs))
    for slots, arrays in ((arguments.inputs, inputs), (arguments.outputs, outputs)):
        for i, (name, array) in enumerate(arrays.items()):
            slots[i] = tensor(array, name)
    error = operation.run(operation.context, ctypes.byref(arguments))
    assert not error, ctypes.string_at(error)


def groups_for(name, rows, shared):
    """The rows that can go into one call. A gemm takes one at a time, as a 1 x 1 result."""
    if name.startswith("gemm/"):
        return np.arange(len(rows)).reshape(-1, 1)
    if not shared:
        return [np.arange(len(rows))]
    _, group = np.unique(np.stack([rows[field] for field in shared]), axis=1, return_inverse=True)
    return [np.flatnonzero(group == number) for number in range(group.max() + 1)]


def with_a_block_to_a_row(name):
    """A row of a table is a whole tile of a block operation, and one row of a product's."""
    tile = r"block=\1" if name.startswith(("dot/", "gemm/")) else "block=row"
    # `reference` lists an operation without its defaults.
    name = re.sub(r":(a-|b-)?(block=32|scale-type=e8m0)(?=:|$)", "", name)
    return re.sub(r"block=\d+x(\d+)", tile, name).replace("block=tensor", "block=row")


def record(target, name, rows, formats=()):
    """The inputs of `rows`, with the outputs that the target gives."""
    name = with_a_block_to_a_row(name)
    operation = offered(target, name, formats)[name]
    inputs = [field for field in rows.dtype.names if field not in ANSWERS]
    outputs = {OUTPUTS[field]: rows.dtype[field] for field in rows.dtype.names if field in OUTPUTS}
    table = np.zeros(
        len(rows), [(field, rows.dtype[field]) for field in inputs] + [*outputs.items()]
    )
    for field in inputs:
        table[field] = rows[field]
    if name.startswith("limits/"):
        constants = np.full(16, np.nan)
        call(operation, 16, {}, {"output": constants})
        table["output"] = constants.view(np.uint64)[rows["input"]]
        return table

    shared = [field for field in inputs if field.endswith("tensor_scale")]
    shared += ["scale"] if name.startswith("scaled-encode/") else []
    is_element = name.split("/")[0] in ("encode", "decode", "scaled-encode")
    width = max(int(np.prod(table.dtype[field].shape)) for field in table.dtype.names)
    for group in groups_for(name, rows, shared):
        given = {f: rows[f][group[:1] if f in shared else group] for f in inputs}
        taken = {field: np.zeros(len(group), kind) for field, kind in outputs.items()}
        call(operation, len(group) if is_element else width, given, taken)
        for field, array in taken.items():
            table[field][group] = array
    return table
