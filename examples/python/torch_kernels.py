"""PyTorch kernels for MXFP4: mxconform run examples/python/torch_kernels.py

Put your own kernels' launches in `quantize` and `gemm`. They run on the GPU if there is one.
"""

import mxconform
import torch
from torch import Tensor

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
adapter = mxconform.Adapter("torch-kernels", "1.0", device=DEVICE)

BLOCK = 32
EMAX = 2
NAN_SCALE = 255
MAGNITUDES = torch.tensor([0, 0.5, 1, 1.5, 2, 3, 4, 6], device=DEVICE)
VALUES = torch.cat([MAGNITUDES, -MAGNITUDES]).double()
MIDPOINTS = (MAGNITUDES[:-1] + MAGNITUDES[1:]) / 2
POWERS = torch.tensor([2.0 ** (code - 127) for code in range(255)] + [torch.nan], device=DEVICE)


# A function with `out` writes the harness's own tensors: strided, poisoned and guarded.
@adapter.add("quantize/bf16/e2m1/floor:pack=low-first", length=BLOCK)
def quantize(values: Tensor, *, out: tuple[Tensor, Tensor]) -> None:
    blocks = values.float().contiguous().unflatten(1, (-1, BLOCK))
    amax = blocks.abs().amax(2)
    exponent_field = (amax.view(torch.int32) >> 23) & 0xFF
    scales = torch.where(amax.isfinite(), (exponent_field - EMAX).clamp(min=0), NAN_SCALE)

    magnitudes = blocks.abs() / POWERS[scales].unsqueeze(2)
    # These differ only on a tie, where the even code wins.
    below = torch.bucketize(magnitudes, MIDPOINTS)
    above = torch.bucketize(magnitudes, MIDPOINTS, right=True)
    codes = (torch.where(below % 2 == 0, below, above) + 8 * blocks.signbit()).flatten(1)

    out[0].copy_(scales)
    out[1].copy_(codes[:, 0::2] + 16 * codes[:, 1::2])


def dequantize(scales: Tensor, packed: Tensor) -> Tensor:
    codes = torch.stack([packed & 0xF, packed >> 4], 2).flatten(1)
    return VALUES[codes.int()] * POWERS[scales.int()].repeat_interleave(BLOCK, 1)


# A function without `out` returns its result.
@adapter.add("gemm/e2m1/e2m1/f32:a-pack=low-first:b-pack=low-first", length=BLOCK)
def gemm(a_scales: Tensor, a: Tensor, b_scales: Tensor, b: Tensor) -> Tensor:
    return (dequantize(a_scales, a) @ dequantize(b_scales, b).T).float()
