"""The structures of mxconform/adapter.h, field for field."""

import ctypes
from ctypes import CFUNCTYPE, POINTER, Structure, c_char_p, c_int32, c_size_t, c_uint32, c_void_p

ABI_VERSION = 1
REQUEST_WITH_FORMATS = 2
MAX_OPERANDS = 8

U8, U16, U32, F32, F64 = range(5)
SIGN_MAGNITUDE, UNSIGNED, TWOS_COMPLEMENT = range(3)


class Tensor(Structure):
    _fields_ = (
        ("data", c_void_p),
        ("rows", c_size_t),
        ("columns", c_size_t),
        ("row_stride", c_size_t),
        ("column_stride", c_size_t),
        ("type", c_uint32),
        ("storage", c_void_p),
        ("storage_bytes", c_size_t),
    )


class Call(Structure):
    _fields_ = (
        ("length", c_size_t),
        ("input_count", c_size_t),
        ("output_count", c_size_t),
        ("inputs", Tensor * MAX_OPERANDS),
        ("outputs", Tensor * MAX_OPERANDS),
    )


class Extent(Structure):
    _fields_ = (("multiple", c_size_t), ("most", c_size_t))


class Shapes(Structure):
    _fields_ = (
        ("rows", Extent),
        ("length", Extent),
        ("columns", Extent),
        ("alignment", c_size_t),
        ("contiguous", c_uint32),
    )


# A callback returns a pointer as an address: ctypes could not keep the object behind it alive.
Run = CFUNCTYPE(c_void_p, c_void_p, POINTER(Call))
ScaleOffset = CFUNCTYPE(c_size_t, c_void_p, c_size_t, c_size_t, c_size_t, c_size_t)


class Operation(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("not_offered", c_char_p),
        ("engine", c_char_p),
        ("signature", c_char_p),
        ("batch", c_size_t),
        ("shapes", Shapes),
        ("context", c_void_p),
        ("run", Run),
        ("sweep", c_void_p),
        ("scale_offset", ScaleOffset),
    )


class Pair(Structure):
    _fields_ = (("key", c_char_p), ("value", c_char_p))


class Adapter(Structure):
    _fields_ = (
        ("abi_version", c_uint32),
        ("name", c_char_p),
        ("version", c_char_p),
        ("unavailable", c_char_p),
        ("device_count", c_uint32),
        ("operation_count", c_size_t),
        ("operations", POINTER(Operation)),
        ("fact_count", c_size_t),
        ("facts", POINTER(Pair)),
        ("variant_count", c_size_t),
        ("variants", POINTER(Pair)),
    )


class Format(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("exponent_bits", c_int32),
        ("mantissa_bits", c_int32),
        ("bias", c_int32),
        ("sign", c_uint32),
        ("nan_magnitudes", c_uint32),
        ("has_infinity", c_uint32),
        ("minus_zero_is_nan", c_uint32),
    )


class Request(Structure):
    _fields_ = (
        ("abi_version", c_uint32),
        ("device", c_uint32),
        ("variant", c_char_p),
        ("wanted_count", c_size_t),
        ("wanted", POINTER(c_char_p)),
        ("format_count", c_size_t),
        ("formats", POINTER(Format)),
    )


Entry = CFUNCTYPE(c_void_p, POINTER(Request))

_WRITABLE = 0x200  # PyBUF_WRITE
_from_memory = ctypes.PYFUNCTYPE(ctypes.py_object, c_void_p, ctypes.c_ssize_t, ctypes.c_int)(
    ("PyMemoryView_FromMemory", ctypes.pythonapi)
)


def memory(address: int, size: int) -> memoryview:
    """The harness's own bytes, not a copy."""
    view: memoryview = _from_memory(address, size, _WRITABLE)
    return view


def text(value: str | None) -> bytes | None:
    return None if value is None else value.replace("\0", "\\0").encode(errors="backslashreplace")
