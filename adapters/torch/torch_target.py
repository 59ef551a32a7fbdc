"""PyTorch: casts to and from its float8 types, and finfo. It runs on the GPU if there is one."""

from functools import partial

import mxconform
import torch

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
ROUTE = "" if DEVICE == "cpu" else f":as={DEVICE}"

ELEMENTS = {
    # Float8_e4m3fn.h gives NaN on overflow up to 2.12, and saturates from 2.13.
    "e4m3": (torch.float8_e4m3fn, "sat" if torch.__version__ >= (2, 13) else "ovf"),
    "e5m2": (torch.float8_e5m2, "ovf"),
    "e8m0": (torch.float8_e8m0fnu, "ovf:round=nearest"),
    "e4m3fnuz": (torch.float8_e4m3fnuz, "ovf"),
    "e5m2fnuz": (torch.float8_e5m2fnuz, "ovf"),
}
VALUES = ("f64", "f32", "f16", "bf16")


def encode(element: torch.dtype, values: torch.Tensor, *, out: torch.Tensor) -> None:
    out.view(element).copy_(values)


def decode(element: torch.dtype, codes: torch.Tensor, *, out: torch.Tensor) -> None:
    out.copy_(codes.view(element))


def limits(element: torch.dtype) -> mxconform.Limits:
    info = torch.finfo(element)
    return mxconform.Limits(
        bits=info.bits,
        largest=info.max,
        lowest=info.min,
        smallest_normal=info.smallest_normal,
        epsilon=info.eps,
    )


adapter = mxconform.Adapter("torch", torch.__version__, device=DEVICE)
for name, (element, mode) in ELEMENTS.items():
    adapter.add(f"limits/{name}")(partial(limits, element))
    for value in VALUES:
        adapter.add(f"encode/{value}/{name}/{mode}{ROUTE}")(partial(encode, element))
        adapter.add(f"decode/{name}/{value}{ROUTE}")(partial(decode, element))
