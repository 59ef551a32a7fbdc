"""Operands as PyTorch tensors on a device, inside a mirror of the harness's memory."""

import torch

from mxconform import abi
from mxconform.adapter import Unavailable
from mxconform.operands import Operand

# A GPU's allocations start at a multiple of this. So does each mirror, which therefore keeps the
# alignment, or the misalignment, of the operand in it.
_ALIGNMENT = 256


class Mirror:
    """An operand's whole allocation on the device. On the CPU that is the allocation itself."""

    def __init__(self, operand: Operand, tensor: abi.Tensor, device: torch.device) -> None:
        lead = tensor.storage % _ALIGNMENT  # these bytes share the storage's first page
        start, size = tensor.storage - lead, lead + tensor.storage_bytes
        host = torch.frombuffer(abi.memory(start, size), dtype=torch.uint8)
        mirror = host.to(device)
        self._apart = None if mirror is host else (host[lead:], mirror[lead:])

        dtype = getattr(torch, operand.type_name(tensor))
        items = mirror[: size - size % dtype.itemsize].view(dtype)
        offset = (tensor.data - start) // dtype.itemsize
        self._tensor = items.as_strided(*operand.geometry(tensor), offset)

    def open(self) -> torch.Tensor:
        if self._apart:
            host, mirror = self._apart
            mirror.copy_(host)
        return self._tensor.detach()

    def close(self) -> None:
        if self._apart:
            host, mirror = self._apart
            host.copy_(mirror)


class Tensors:
    array_type: type = torch.Tensor

    def __init__(self, device: str, assigned: int) -> None:
        """A device without an index stands for all of its kind, of which `assigned` is ours."""
        self._device = torch.device(device)
        self._runtime = torch.get_device_module(self._device)
        self.facts = {"torch": str(torch.__version__)}
        self.device_count = 0
        self.batch = 1 << 16  # docs/speed.md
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

    def window(self, operand: Operand, tensor: abi.Tensor) -> Mirror:
        return Mirror(operand, tensor, self._device)

    def wait(self) -> None:
        self._runtime.synchronize()  # a kernel may be on any stream

    def store(self, output: torch.Tensor, result: torch.Tensor) -> None:
        output.copy_(result.detach().view(output.dtype))

    def type_name(self, array: torch.Tensor) -> str:
        return str(array.dtype).removeprefix("torch.")
