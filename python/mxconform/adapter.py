"""What a target's file declares. It imports no third-party module until one is needed."""

import platform
from collections.abc import Callable
from dataclasses import dataclass, field
from math import nan
from typing import Any, ClassVar, SupportsFloat, TypeVar

from mxconform import abi
from mxconform.backend import Backend
from mxconform.formats import Format

Function = TypeVar("Function", bound=Callable[..., Any])
# A multiple, or (multiple, most).
Extent = int | tuple[int, int]
# (row, block, rows, blocks) -> the index of that block's scale.
ScaleOffset = Callable[[int, int, int, int], int]


class Unavailable(Exception):
    """Raised while a target's file loads: why nothing can run here, and what to do about it."""


@dataclass(frozen=True, kw_only=True)
class Limits:
    """The constants that a library publishes. Those left out are not judged."""

    bits: SupportsFloat = nan
    exponent_bits: SupportsFloat = nan
    mantissa_bits: SupportsFloat = nan
    bias: SupportsFloat = nan
    emax: SupportsFloat = nan  # floor(log2(largest)); NumPy's maxexp is one more
    emin: SupportsFloat = nan  # log2(smallest_normal)
    largest: SupportsFloat = nan
    lowest: SupportsFloat = nan
    smallest_normal: SupportsFloat = nan
    smallest_subnormal: SupportsFloat = nan
    epsilon: SupportsFloat = nan
    largest_code: SupportsFloat = nan
    nan_code: SupportsFloat = nan
    infinity_code: SupportsFloat = nan
    has_nan: SupportsFloat = nan
    has_infinity: SupportsFloat = nan


@dataclass(frozen=True)
class Offer:
    operation: str
    function: Callable[..., Any] | None = None
    not_offered: str | None = None
    shapes: abi.Shapes = field(default_factory=abi.Shapes)
    batch: int = 0
    engine: str | None = None
    scale_offset: ScaleOffset | None = None


class Adapter:
    """One implementation under test. A target's file makes exactly one, at its top level.

    Functions get NumPy arrays, or PyTorch tensors on `device` ("cpu", "cuda") if it is given.
    """

    # Which of the machine's devices this worker process has; the worker sets it.
    assigned_device: ClassVar[int] = 0
    # The user's own formats, by name; the worker sets them too.
    formats: ClassVar[dict[str, Format]] = {}

    def __init__(self, name: str, version: str, *, device: str | None = None) -> None:
        self.name = str(name)
        self.version = str(version)
        self.device = device
        self.backend: Backend
        if device is None:
            from mxconform.arrays import Arrays

            self.backend = Arrays()
        else:
            from mxconform.tensors import Tensors

            self.backend = Tensors(device, self.assigned_device)
        self.offers: list[Offer] = []
        self.facts = {"python": platform.python_version(), **self.backend.facts}

    def add(
        self,
        operation: str,
        *,
        rows: Extent = 0,
        length: Extent = 0,
        columns: Extent = 0,
        contiguous: bool = False,
        aligned: int = 0,
        batch: int = 0,
        in_hardware: bool | None = None,
        in_simulation: bool = False,
        scale_offset: ScaleOffset | None = None,
    ) -> Callable[[Function], Function]:
        """A decorator that offers a function as `operation`, for the shapes declared here.

        The function takes the inputs by position, and returns the outputs. If it has the
        keyword-only parameter `out`, it fills that instead; one called `length` gets the number
        of elements along the axis of the blocks.
        """
        if not isinstance(operation, str):
            raise TypeError('name the operation, as in @adapter.add("encode/f32/e4m3/sat")')

        def count(name: str, value: int) -> int:
            if not isinstance(value, int) or not 0 <= value < 1 << 32:
                raise ValueError(f"{operation}: {name} takes 0 to 2**32 - 1, not {value!r}")
            return value

        def extent(name: str, value: Extent) -> abi.Extent:
            multiple, most = value if isinstance(value, tuple) else (value, 0)
            return abi.Extent(count(name, multiple), count(name, most))

        shapes = abi.Shapes(
            extent("rows", rows),
            extent("length", length),
            extent("columns", columns),
            count("aligned", aligned),
            contiguous,
        )
        batch = count("batch", batch) or self.backend.batch
        engine = None if in_hardware is None else "hardware" if in_hardware else "software"
        if in_simulation:
            if engine is not None:
                raise ValueError(f"{operation}: give in_hardware or in_simulation, not both")
            engine = "simulation"

        def offer(function: Function) -> Function:
            self.offers.append(
                Offer(operation, function, None, shapes, batch, engine, scale_offset)
            )
            return function

        return offer

    def not_offered(self, operation: str, reason: str) -> None:
        """Lists an operation that this version or device lacks."""
        self.offers.append(Offer(operation, not_offered=reason))

    def fact(self, key: str, value: object) -> None:
        """Records something of the set-up in the result."""
        self.facts[key] = str(value)
