"""torchao: the plain PyTorch paths of prototype.mx_formats, on the CPU."""

from functools import partial
from typing import Any

import mxconform
import torch
import torchao
from torch import Tensor
from torchao.prototype.mx_formats import constants, kernels
from torchao.prototype.mx_formats.config import ScaleCalculationMode
from torchao.prototype.mx_formats.mx_tensor import MXTensor, get_fp_scale, to_mx
from torchao.prototype.mx_formats.nvfp4_tensor import NVFP4Tensor, nvfp4_quantize
from torchao.quantization.quantize_.common import KernelPreference

BLOCK = 32
NVFP4_BLOCK = 16
ELEMENTS = {
    "e4m3": torch.float8_e4m3fn,
    "e5m2": torch.float8_e5m2,
    "e2m3": constants.DTYPE_FP6_E2M3,
    "e3m2": constants.DTYPE_FP6_E3M2,
    "e2m1": torch.float4_e2m1fn_x2,
}
VALUES = {"f32": torch.float32, "bf16": torch.bfloat16}
# FP8 elements are cast by PyTorch, which is a target of its own.
CASTS = {
    "e2m3": (kernels.f32_to_f6_e2m3_unpacked, kernels.f6_e2m3_unpacked_to_f32),
    "e3m2": (kernels.f32_to_f6_e3m2_unpacked, kernels.f6_e3m2_unpacked_to_f32),
    "e2m1": (kernels.f32_to_f4_unpacked, kernels.f4_unpacked_to_f32),
}


def packing(name: str, prefix: str = "") -> str:
    return f":{prefix}pack=low-first" if name == "e2m1" else ""


def limits(stem: str) -> mxconform.Limits:
    return mxconform.Limits(
        bias=getattr(constants, f"{stem}_EXP_BIAS"),
        emax=getattr(constants, f"{stem}_MAX_POW2"),
        largest=getattr(constants, f"{stem}_MAX"),
        smallest_normal=getattr(constants, f"{stem}_MIN_NORMAL"),
        largest_code=getattr(constants, f"{stem}_MAX_INT"),
    )


def quantize(name: str, mode: Any, swizzled: bool, values: Tensor) -> tuple[Tensor, Tensor]:
    scales, codes = to_mx(values, ELEMENTS[name], BLOCK, mode, is_swizzled_scales=swizzled)
    scales = scales.flatten() if swizzled else scales
    return scales.view(torch.uint8), codes.view(torch.uint8)


def mx_tensor(name: str, result: torch.dtype, scales: Tensor, codes: Tensor) -> Any:
    element = ELEMENTS[name]
    return MXTensor(
        codes if name in CASTS else codes.view(element),
        scales.view(torch.float8_e8m0fnu),
        element,
        BLOCK,
        result,
        KernelPreference.EMULATED,
        act_quant_kwargs=None,
        is_swizzled_scales=scales.ndim == 1,
    )


def dequantize(name: str, result: torch.dtype, scales: Tensor, codes: Tensor) -> Any:
    return mx_tensor(name, result, scales, codes).dequantize()


def gemm(name: str, a_scales: Tensor, a: Tensor, b_scales: Tensor, b: Tensor) -> Tensor:
    operand = partial(mx_tensor, name, torch.float32)
    return torch.mm(operand(a_scales, a), operand(b_scales, b).t())


def quantize_nvfp4(values: Tensor, tensor_scale: Tensor | None = None) -> tuple[Tensor, Tensor]:
    scales, codes = nvfp4_quantize(values, NVFP4_BLOCK, scalar(tensor_scale))
    return scales.view(torch.uint8), codes


def dequantize_nvfp4(scales: Tensor, codes: Tensor, tensor_scale: Tensor | None = None) -> Any:
    scales = scales.view(torch.float8_e4m3fn)
    return NVFP4Tensor(codes, scales, NVFP4_BLOCK, torch.float32, scalar(tensor_scale)).dequantize()


def scalar(tensor: Tensor | None) -> Tensor | None:
    return None if tensor is None else tensor.squeeze()


adapter = mxconform.Adapter("torchao", torchao.__version__, device="cpu")
# torchao asserts whole blocks and contiguous tensors.
add_blocks = partial(adapter.add, length=BLOCK, contiguous=True)

adapter.add("decode/e8m0/f32")(get_fp_scale)
adapter.add("pack/e2m1", length=2)(kernels.pack_uint4)
adapter.add("unpack/e2m1", length=2, contiguous=True)(kernels.unpack_uint4)
for name, (encode, decode) in CASTS.items():
    adapter.add(f"limits/{name}")(partial(limits, f"F{4 if name == 'e2m1' else 6}_{name.upper()}"))
    adapter.add(f"encode/f32/{name}/sat")(encode)
    adapter.add(f"decode/{name}/f32")(decode)

for name in ELEMENTS:
    pack = packing(name)
    for value, dtype in VALUES.items():
        add_blocks(f"dequantize/{name}/{value}{pack}")(partial(dequantize, name, dtype))
        for mode in ScaleCalculationMode:
            operation = f"quantize/{value}/{name}/{mode.value}{pack}"
            add_blocks(operation)(partial(quantize, name, mode, False))
    # MXTensor cannot tell a single row from its transpose, as its source notes.
    operation = f"gemm/{name}/{name}/f32{packing(name, 'a-')}{packing(name, 'b-')}"
    add_blocks(operation, columns=2)(partial(gemm, name))

# The formats whose GEMMs read swizzled scales.
for name in ("e4m3", "e2m1"):
    layout = f"{packing(name)}:scales=cublas"
    floor = partial(quantize, name, ScaleCalculationMode.FLOOR, True)
    add_blocks(f"quantize/bf16/{name}/floor{layout}")(floor)
    add_blocks(f"dequantize/{name}/f32{layout}")(partial(dequantize, name, torch.float32))

for options in (":pack=low-first", ":pack=low-first:tensor-scale=f32"):
    add_blocks(f"quantize/f32/nvfp4/nearest{options}", length=NVFP4_BLOCK)(quantize_nvfp4)
    add_blocks(f"dequantize/nvfp4/f32{options}", length=NVFP4_BLOCK)(dequantize_nvfp4)
