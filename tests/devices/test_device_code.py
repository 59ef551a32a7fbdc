"""Holds each route of the device targets against its kernels' disassembly.

What a kernel must contain is worked out here from the operation's name alone.
"""

import re
from dataclasses import dataclass

import pytest
from device_builds import AMD, NVIDIA, SDK, TARGETS, listed_routes
from disassembly import MEMORY, amd_kernels, nvidia_kernels, reachable, shortest_loop_through

ROLES = ("Apply", "FindSteps", "Multiply")
# Any SASS that handles a narrow format.
NARROW_SASS = r"(F2FP|MMA)\S*\.(E\dM\d|E8|S2_6)"
AMD_NAMES = {"e4m3": "fp8", "e5m2": "bf8", "e2m3": "fp6", "e3m2": "bf6", "e2m1": "fp4"}


@dataclass
class Route:
    name: str
    kernels: dict  # by role

    def __post_init__(self):
        path, *options = self.name.split(":")
        self.kind, *self.path = path.split("/")
        self.options = dict(option.split("=") for option in options)
        self.via = self.options["as"]
        self.stochastic = self.options.get("round") == "stochastic"
        self.is_product = self.kind in ("dot", "gemm")

    def roles(self):
        if self.is_product:
            return {"Multiply"}
        sweeps = "encode" in self.kind and self.path[0] == "f32"
        takes_random_word = self.stochastic and "random" not in self.options
        return {"Apply", "FindSteps"} if sweeps and not takes_random_word else {"Apply"}


def matching(kernel, pattern):
    return [address for address, step in kernel.items() if re.search(pattern, step.text)]


def sass_for(route):
    names = [{"e8m0": "E8", "int8": "S2_6"}.get(part, part.upper()) for part in route.path]
    if route.is_product:
        shape, scale = {
            "mma": ("QMMA.16832", ""),
            "wgmma": ("QGMMA.64x8x32", ""),
            "mma-mxf8f6f4": ("QMMA.SF.16832", ".E8"),
            "mma-mxf4": ("OMMA.SF.16864", ".E8"),
        }[route.via]
        return rf"\b{shape}.F32.{names[0]}.{names[1]}{scale} "
    if route.kind == "decode":
        return f"F2FP.{names[1]}.{names[0]}.UNPACK_B "
    source, element, mode = names
    if route.via.startswith("intrinsic") and source != "F32":
        source = f"({source}|F32)"  # the header may widen first
    rounding = {None: "", "toward-zero": ".RZ", "upward": ".RP", "stochastic": ".RS"}
    saturation = "SATFINITE." if mode == "SAT" else ""
    return rf"F2FP.{saturation}{element}.{source}.\w+{rounding[route.options.get('round')]} "


def mfma_for(route):
    a, b = (list(AMD_NAMES).index(element) for element in route.path[:2])
    formats = (f" cbsz:{a}" if a else "") + (f" blgp:{b}" if b else "")
    return rf"^v_mfma_scale_f32_{route.via.removeprefix('mfma-')}_f8f6f4 .*\]{formats}$"


def amd_mnemonic(route):
    names = [AMD_NAMES.get(part.removesuffix("fnuz"), part) for part in route.path]
    source, result = names[:2]
    six = not {"fp6", "bf6"}.isdisjoint(names)
    if route.stochastic:
        packing = "sr_pk32_" if six else "sr_pk_" if result == "fp4" else "sr_"
    elif six:
        packing = "2xpk16_" if source == "f32" else "pk32_"
    else:
        packing = "" if route.via.startswith("cvt-byte") else "pk_"
    scaled = "scalef32_" if route.kind in ("scaled-encode", "dequantize") else ""
    return f"v_cvt_{scaled}{packing}{result}_{source}"


def amd_selector(route):
    """CDNA4 ISA: a source is selected by OPSEL[1:0] or SDWA, a destination by OPSEL[3:2]."""
    match = re.search(r"(byte|word)(\d)$", route.via)
    if not match or match[2] == "0":
        return r"(?!.*_sel:(?!(BYTE|WORD)_0))"
    part, index = match[1], int(match[2])
    if route.kind == "decode":
        return f".*src0_sel:{part.upper()}_{index}"
    bits = f"{index & 1},{index >> 1}"
    if route.kind == "dequantize":
        return rf".*op_sel:\[{bits},0\]"
    return rf".*op_sel:\[0,0,{bits}\]" if part == "byte" else r".*op_sel:\[(0,)+1\]"


def instruction_for(route, architecture):
    if architecture in NVIDIA:
        return sass_for(route)
    if route.is_product:
        return mfma_for(route)
    return rf"^{amd_mnemonic(route)}(_e32|_sdwa)? {amd_selector(route)}"


@pytest.fixture(scope="module")
def routes(tmp_path_factory):
    """Gives an architecture's routes on one engine, disassembling each target once."""
    kernels = {}

    def disassemble(architecture):
        if architecture in NVIDIA:
            return nvidia_kernels(SDK / "nvcc/bin/cuobjdump", TARGETS / "cuda.so")
        objdump = SDK / "hip-tools/bin/llvm-objdump"
        return amd_kernels(objdump, TARGETS / "hip-kernels.so", tmp_path_factory.mktemp("hip"))

    def kernels_of(work, architecture):
        names = {role: f"mxconform::device::{role}<{work.replace(' ', '')}>" for role in ROLES}
        found = kernels[architecture]
        return {role: found[name] for role, name in names.items() if name in found}

    def of(architecture, engine):
        listed = [route for route in listed_routes(architecture) if route.engine == engine]
        assert listed
        if architecture not in kernels:
            kernels.update(disassemble(architecture))
        return [Route(route.name, kernels_of(route.work, architecture)) for route in listed]

    return of


@pytest.mark.parametrize("architecture", NVIDIA + AMD)
def test_a_hardware_route_holds_its_instruction(routes, architecture):
    for route in routes(architecture, "hardware"):
        assert set(route.kernels) == route.roles(), route.name
        pattern = instruction_for(route, architecture)
        for kernel in route.kernels.values():
            assert matching(kernel, pattern), f"{route.name} lacks {pattern}"


@pytest.mark.parametrize("architecture", NVIDIA)
def test_a_software_route_holds_no_such_instruction(routes, architecture):
    for route in routes(architecture, "software"):
        assert set(route.kernels) == route.roles(), route.name
        for kernel in route.kernels.values():
            if route.is_product:
                assert matching(kernel, "HMMA.16816.F32"), route.name
            assert not matching(kernel, "QMMA" if route.is_product else NARROW_SASS), route.name


@pytest.mark.parametrize("architecture", AMD)
def test_amd_fp8_sets_its_overflow_mode_before_converting(routes, architecture):
    checked = 0
    for route in routes(architecture, "hardware"):
        if "encode" not in route.kind or not route.path[1].startswith(("e4m3", "e5m2")):
            continue
        mode = rf"s_setreg\w+ hwreg\(HW_REG_MODE, 23, 1\), {int(route.path[2] == 'sat')}$"
        for kernel in route.kernels.values():
            (sets,) = matching(kernel, mode)
            (converts,) = matching(kernel, instruction_for(route, architecture))
            assert converts not in reachable(kernel, avoiding=sets), route.name
            checked += 1
    assert checked >= 32


@pytest.mark.parametrize("architecture", NVIDIA + AMD)
def test_the_inner_loop_of_a_sweep_touches_no_memory(routes, architecture):
    """With -s, this prints the instructions for each pass of the loop."""
    sweeping = [route for route in routes(architecture, "hardware") if "FindSteps" in route.kernels]
    assert sweeping
    for route in sweeping:
        kernel = route.kernels["FindSteps"]
        start = matching(kernel, instruction_for(route, architecture))[0]
        loop = shortest_loop_through(kernel, start)
        print(f"{architecture} {len(loop):4} {route.name}")
        assert matching(kernel, MEMORY), "recording a step does touch memory"
        assert not [text for text in loop if MEMORY.search(text)], route.name


@pytest.mark.parametrize(
    ("architecture", "operation", "count"),
    [
        ("sm_89", r"encode/f32/e(4m3|5m2)/sat:as=cvt-(low|high)", 4),
        ("sm_89", r"gemm/.*:as=mma", 4),
        ("sm_90a", r"gemm/.*:as=wgmma", 4),
        ("sm_100a", r"encode/(f32|f16|bf16)/e\dm[123]/sat:as=cvt-(low|high)", 30),
        ("sm_100a", r"encode/.*/e8m0/.*:as=cvt-(low|high)", 16),
        ("sm_100a", r"encode/.*stochastic.*", 5),
        ("sm_120a", r"gemm/.*:as=mma-mxf.*", 26),
        ("gfx942", r"encode/f32/e\dm\dfnuz/.*", 24),
        ("gfx950", r"scaled-encode/f32/e2m1/.*-byte\d", 8),
        ("gfx950", r"gemm/.*:as=mfma.*", 50),
        ("gfx950", r".*:as=ck.*", 21),
    ],
)
def test_each_architecture_offers_its_instructions(routes, architecture, operation, count):
    offered = [route.name for route in routes(architecture, "hardware")]
    assert len([name for name in offered if re.fullmatch(operation, name)]) == count
