"""An adapter that hands the arrays it is shown to the reference target, for test_python_adapters.

It rebuilds each operand from the array alone, so the reference is right only if the array is.
"""

import ctypes
import os

import mxconform
from mxconform import abi

OPERATIONS = os.environ["OPERATIONS"].split()
TYPES = {"uint8": abi.U8, "uint32": abi.U32, "float32": abi.F32, "float64": abi.F64}

adapter = mxconform.Adapter("forwarder", "1", device=os.environ.get("DEVICE"))

library = ctypes.CDLL(os.environ["REFERENCE"])
library.mxconform_entry.restype = ctypes.POINTER(abi.Adapter)
wanted = (ctypes.c_char_p * len(OPERATIONS))(*map(str.encode, OPERATIONS))
request = abi.Request(abi.ABI_VERSION, 0, b"", len(wanted), wanted)
reference = library.mxconform_entry(ctypes.byref(request)).contents


def tensor_of(array):
    if adapter.device:
        data, strides = array.data_ptr(), array.stride()
    else:
        data, strides = array.ctypes.data, [stride // array.itemsize for stride in array.strides]
    item = TYPES.get(str(array.dtype).removeprefix("torch."), abi.U16)
    return abi.Tensor(data, *(*array.shape, 1)[:2], *(*strides, 1)[:2], item)


def forward(operation):
    def function(*inputs, out, length):
        outputs = out if isinstance(out, tuple) else (out,)
        operands = (tuple(map(tensor_of, arrays)) for arrays in (inputs, outputs))
        call = abi.Call(length, len(inputs), len(outputs), *operands)
        error = operation.run(operation.context, call)
        assert error is None, ctypes.string_at(error)

    return function


offered = {each.name.decode(): each for each in reference.operations[: reference.operation_count]}
for name in OPERATIONS:
    adapter.add(name)(forward(offered[name]))
