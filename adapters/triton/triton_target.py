"""Triton: triton.tools.mxfp and tl.dot_scaled.

Kernels are compiled if PyTorch sees a GPU and TRITON_INTERPRET is not 1, and interpreted otherwise.
"""

import os
from functools import partial
from itertools import product
from typing import Any

import mxconform
import numpy as np
import torch
from torch import Tensor

INTERPRETED = os.environ.get("TRITON_INTERPRET") == "1" or not torch.cuda.is_available()
os.environ["TRITON_INTERPRET"] = str(int(INTERPRETED))  # read when Triton is imported

import scaled_gemm
import triton
from triton.tools.mxfp import MXFP4Tensor, MXScaleTensor

DEVICE = "cpu" if INTERPRETED else "cuda"
ENGINE = "interpreter" if INTERPRETED else "compiled"
TOOLS_ROUTE = "" if INTERPRETED else ":as=cuda"
ELEMENTS = ("e4m3", "e5m2", "e2m1")
UNSCALED = ("bf16", "f16")
SCALE_TYPES = {"uint8": torch.uint8, "e8m0fnu": torch.float8_e8m0fnu}


def holding(kind: Any, codes: Tensor) -> Any:
    tensor = kind(size=tuple(codes.shape), device=codes.device)
    tensor.data = codes
    return tensor


def encode(kind: Any, values: Tensor) -> Any:
    return kind(data=values).data


def decode(kind: Any, codes: Tensor) -> Any:
    return holding(kind, codes).to(torch.float32)


def pack(axis: int, codes: Tensor) -> Any:
    return holding(MXFP4Tensor, codes).to_packed_tensor(axis)


def unpack(axis: int, packed: Tensor, *, length: int) -> Any:
    shape = list(packed.shape)
    shape[axis] = length
    return MXFP4Tensor(size=tuple(shape)).unpack_packed_tensor(packed, axis, shape)


def gemm(formats: tuple[str, str], scale_type: torch.dtype, *inputs: Tensor, out: Tensor) -> None:
    given = iter(inputs)
    a, b = (
        scaled_gemm.Operand(
            format="fp16" if name == "f16" else name,
            scales=None if name in UNSCALED else next(given).view(scale_type),
            elements=next(given),
        )
        for name in formats
    )
    scaled_gemm.multiply(a, b, next(given, None), out, interpreted=INTERPRETED)


def refusal(scale_type: torch.dtype) -> str | None:
    """Why this Triton cannot run even one product with such scales, or None."""
    codes = partial(torch.zeros, dtype=torch.uint8, device=DEVICE)
    operands = (codes(16, 4), codes(16, 128)) * 2
    try:
        gemm(("e5m2", "e5m2"), scale_type, *operands, out=torch.empty(16, 16, device=DEVICE))
    except Exception as error:  # noqa: BLE001 (each version raises its own)
        cause = f"{type(error).__name__}: {error}".strip().splitlines()[-1]
        return f"Triton {triton.__version__} fails on dot_scaled with {scale_type} scales ({cause})"
    return None


np.seterr(all="ignore")  # the interpreter computes in NumPy, and is given NaN on purpose
adapter = mxconform.Adapter("triton", triton.__version__, device=DEVICE)

for name, kind, mode in (
    ("e2m1", MXFP4Tensor, "sat"),
    ("e8m0", MXScaleTensor, "ovf:round=toward-zero"),
):
    adapter.add(f"encode/f32/{name}/{mode}{TOOLS_ROUTE}")(partial(encode, kind))
    adapter.add(f"decode/{name}/f32{TOOLS_ROUTE}")(partial(decode, kind))
for axis, option in ((1, ""), (0, ":axis=0")):
    adapter.add(f"pack/e2m1{option}{TOOLS_ROUTE}")(partial(pack, axis))
    adapter.add(f"unpack/e2m1{option}{TOOLS_ROUTE}")(partial(unpack, axis))

PRODUCTS = [(a, b, "") for a, b in product(ELEMENTS + UNSCALED, repeat=2) if {a, b} & {*ELEMENTS}]
PRODUCTS.append(("e4m3", "e4m3", ":addend=f32"))
for route, scale_type in SCALE_TYPES.items():
    reason = refusal(scale_type)
    for a, b, addend in PRODUCTS:
        packs = "".join(
            f":{side}-pack=low-first"
            for side, name in zip("ab", (a, b), strict=True)
            if name == "e2m1"
        )
        operation = f"gemm/{a}/{b}/f32{packs}{addend}:as={ENGINE}-{route}"
        if reason:
            adapter.not_offered(operation, reason)
        else:
            # Strides would test only our kernel's loads.
            add = adapter.add(operation, length=scaled_gemm.BLOCK, contiguous=True)
            add(partial(gemm, (a, b), scale_type))
