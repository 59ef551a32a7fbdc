"""Operands as PyTorch tensors on a device, inside a mirror of the harness's memory."""

from collections.abc import Callable
from typing import Any

import torch

from mxconform import abi
from mxconform.adapter import Unavailable
from mxconform.operands import Operand

# A GPU's allocations start at a multiple of this. So does each mirror, which therefore keeps the
# alignment, or the misalignment, of the operand in it.
_ALIGNMENT = 256


class Tensors:
    array_type: type = torch.Tensor

    def __init__(self, device: str, assigned: int) -> None:
        """A device without an index stands for all of its kind, of which `assigned` is ours."""
        self._device = torch.device(device)
        self._runtime = torch.get_device_module(self._device)
        self.facts = {"torch": str(torch.__version__)}
        self.device_count = 0
        self.batch = 1 << 16  # bench/python_sweep.py
        if self._device.type != "cpu":
            self._take_device(assigned)

    def _take_device(self, assigned: int) -> None:
        found, named = self._runtime.device_count(), self._device.index
        if (named or 0) >= found:
            raise Unavailable(
                f"PyTorch {torch.__version__} has no device '{self._device}' here; use a machine "
                "and a build of PyTorch that have one, or Adapter(device='cpu')"
            )
        self.device_count = found if named is None else 1
        self._device = torch.device(self._device.type, assigned if named is None else named)
        self._runtime.set_device(self._device)
        self.facts["device"] = self._runtime.get_device_name(self._device)
        self.batch = 1 << 22  # launches and transfers are dear

    def show(
        self, operands: list[tuple[Operand, abi.Tensor]]
    ) -> tuple[list[Any], Callable[[], None]]:
        views, mirrors = [], []
        for operand, tensor in operands:
            dtype = getattr(torch, operand.type_name(tensor))
            lead = tensor.storage % _ALIGNMENT  # these bytes share the storage's first page
            start, size = tensor.storage - lead, lead + tensor.storage_bytes
            host = torch.frombuffer(abi.memory(start, size), dtype=torch.uint8)
            mirror = host.to(self._device)
            items = mirror[: size - size % dtype.itemsize].view(dtype)
            offset = (tensor.data - start) // dtype.itemsize
            views.append(items.as_strided(*operand.geometry(tensor), offset))
            mirrors.append((host, mirror, lead))

        def hand_back() -> None:
            self._runtime.synchronize()  # the kernel may be on any stream
            for host, mirror, lead in mirrors:
                if mirror is not host:
                    host[lead:].copy_(mirror[lead:])

        return views, hand_back

    def store(self, output: torch.Tensor, result: torch.Tensor) -> None:
        self._runtime.synchronize()
        output.copy_(result.detach().view(output.dtype))
