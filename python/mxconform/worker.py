"""The worker process of a Python target: python -m mxconform.worker LIBRARY FILE.

LIBRARY is the harness's worker. It calls back into FILE through the C interface of adapter.h.
"""

import ctypes
import io
import os
import signal
import sys
from pathlib import Path
from typing import Any

from mxconform import abi, loaded_code, target
from mxconform.adapter import Adapter, Offer, ScaleOffset
from mxconform.backend import Backend
from mxconform.calls import Caller
from mxconform.formats import formats_in
from mxconform.operands import operands_of

# Every callback catches BaseException: ctypes would turn an escaping one into "no error".


def _run_callback(offer: Offer, backend: Backend) -> Any:
    if offer.function is None:
        return abi.Run()
    operands = operands_of(offer.operation)
    if operands is None:
        return abi.Run(lambda _context, _call: os.abort())  # the harness refuses the name first
    caller = Caller(offer.operation, operands, offer.function, backend)
    message = ctypes.c_char_p()

    def run(_context: int, call: Any) -> int | None:
        try:
            caller(call.contents)
        except BaseException as error:  # noqa: BLE001
            message.value = abi.text(target.explain(error))
            return ctypes.cast(message, ctypes.c_void_p).value
        return None

    return abi.Run(run)


def _scale_offset_callback(offset: ScaleOffset | None) -> Any:
    if offset is None:
        return abi.ScaleOffset()

    def scale_offset(_context: int, row: int, block: int, rows: int, blocks: int) -> int:
        try:
            return ctypes.c_size_t(offset(row, block, rows, blocks)).value
        except BaseException as error:  # noqa: BLE001
            # The C interface has no error to return here, so the worker ends as in a crash.
            print(f"scale_offset: {target.explain(error)}", file=sys.stderr, flush=True)
            os._exit(1)

    return abi.ScaleOffset(scale_offset)


def _describe(adapter: Adapter) -> abi.Adapter:
    """ctypes keeps alive whatever is assigned to a field, for as long as the result lives."""
    operations = [
        abi.Operation(
            name=abi.text(offer.operation),
            not_offered=abi.text(offer.not_offered),
            engine=abi.text(offer.engine),
            batch=offer.batch,
            shapes=offer.shapes,
            run=_run_callback(offer, adapter.backend),
            scale_offset=_scale_offset_callback(offer.scale_offset),
        )
        for offer in adapter.offers
    ]
    facts = [abi.Pair(abi.text(key), abi.text(value)) for key, value in adapter.facts.items()]
    return abi.Adapter(
        abi_version=abi.ABI_VERSION,
        name=abi.text(adapter.name),
        version=abi.text(adapter.version),
        device_count=adapter.backend.device_count,
        operation_count=len(operations),
        operations=(abi.Operation * len(operations))(*operations),
        fact_count=len(facts),
        facts=(abi.Pair * len(facts))(*facts),
    )


def publish(path: Path, request: abi.Request) -> abi.Adapter:
    """The file's adapter, or one that says why it is unavailable."""
    try:
        Adapter.assigned_device = request.device
        Adapter.formats = formats_in(request)
        return _describe(target.load(path))
    except BaseException as error:  # noqa: BLE001
        return abi.Adapter(
            abi_version=abi.ABI_VERSION,
            name=abi.text(path.stem),
            version=b"",
            unavailable=abi.text(target.explain(error)),
        )


def main(library: str, file: str) -> int:
    # Python would hold an interrupt back until the next callback, and report it as the target's.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    # `-m` put the working directory first, where `python FILE` would not look.
    if sys.path[0] == os.getcwd():
        del sys.path[0]
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)  # what a target prints must outlive a crash
    harness = ctypes.CDLL(library)
    loaded_code.watch(harness.mxconform_note_code)
    published = []

    def entry(request: Any) -> int:
        published.append(publish(Path(file), request.contents))
        return ctypes.addressof(published[-1])

    return int(harness.mxconform_serve(abi.Entry(entry)))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
