"""A x B^T through tl.dot_scaled, for contiguous tensors. The rest of the kernel only moves data."""

from typing import NamedTuple

import triton
import triton.language as tl
from torch import Tensor

BLOCK = 32
# Blackwell's block-scaled instructions need this much; one fixed tile also means one compilation.
COMPILED_TILE: tuple[int, ...] = (128, 64, 128)
# The interpreter pays much for a step and little for an item, so its tiles fit the data.
LARGEST_INTERPRETED_TILE = 512


class Operand(NamedTuple):
    format: str
    scales: Tensor | None
    elements: Tensor


@triton.jit
def _load(
    base: tl.tensor, i: tl.tensor, j: tl.tensor, rows: tl.tensor, columns: tl.tensor
) -> tl.tensor:
    inside = (i < rows) & (j < columns)
    return tl.load(base + i * columns + j, inside, 0)


@triton.jit(
    do_not_specialize=["m", "n", "k"],
    do_not_specialize_on_alignment=["a", "a_scales", "b", "b_scales", "c", "out"],
)
def _kernel(
    a: tl.tensor,
    a_scales: tl.tensor,
    b: tl.tensor,
    b_scales: tl.tensor,
    c: tl.tensor,
    out: tl.tensor,
    m: tl.tensor,
    n: tl.tensor,
    k: tl.tensor,
    a_format: tl.constexpr,
    b_format: tl.constexpr,
    tile_m: tl.constexpr,
    tile_n: tl.constexpr,
    tile_k: tl.constexpr,
) -> None:
    a_per_item: tl.constexpr = 2 if a_format == "e2m1" else 1
    b_per_item: tl.constexpr = 2 if b_format == "e2m1" else 1
    rows = tl.program_id(0) * tile_m + tl.arange(0, tile_m)
    columns = tl.program_id(1) * tile_n + tl.arange(0, tile_n)
    if c is None:
        sums = tl.full((tile_m, tile_n), 0.0, tl.float32)
    else:
        sums = _load(c, rows[:, None], columns[None, :], m, n)

    for start in range(0, k, tile_k):
        along_a = start // a_per_item + tl.arange(0, tile_k // a_per_item)
        along_b = start // b_per_item + tl.arange(0, tile_k // b_per_item)
        blocks = start // 32 + tl.arange(0, tile_k // 32)[None, :]
        a_tile = _load(a, rows[:, None], along_a[None, :], m, k // a_per_item)
        b_tile = _load(b, columns[None, :], along_b[:, None], n, k // b_per_item)
        a_scale = None if a_scales is None else _load(a_scales, rows[:, None], blocks, m, k // 32)
        b_scale = (
            None if b_scales is None else _load(b_scales, columns[:, None], blocks, n, k // 32)
        )
        sums = tl.dot_scaled(a_tile, a_scale, a_format, b_tile, b_scale, b_format, sums)

    inside = (rows[:, None] < m) & (columns[None, :] < n)
    tl.store(out + rows[:, None] * n + columns[None, :], sums, inside)


def multiply(a: Operand, b: Operand, c: Tensor | None, out: Tensor, *, interpreted: bool) -> None:
    m, n = out.shape
    k = a.elements.shape[1] * (2 if a.format == "e2m1" else 1)
    tile = COMPILED_TILE
    if interpreted:
        tile = tuple(
            min(triton.next_power_of_2(size), LARGEST_INTERPRETED_TILE) for size in (m, n, k)
        )
    grid = (triton.cdiv(m, tile[0]), triton.cdiv(n, tile[1]))
    _kernel[grid](
        a.elements, a.scales, b.elements, b.scales, c, out, m, n, k, a.format, b.format, *tile
    )
