"""What an operation's name says about its operands, as docs/adapters.md lists them."""

from dataclasses import dataclass

from mxconform import abi

_PLAIN_TYPES = {abi.U8: "uint8", abi.U32: "uint32", abi.F32: "float32", abi.F64: "float64"}
_HALF_TYPES = {"f16": "float16", "bf16": "bfloat16"}
_FIELD_COUNTS = {
    "encode": 3,
    "decode": 2,
    "limits": 1,
    "pack": 1,
    "unpack": 1,
    "scaled-encode": 3,
    "quantize": 3,
    "dequantize": 2,
    "affine": 2,
    "dot": 3,
    "gemm": 3,
}


@dataclass(frozen=True)
class Operand:
    name: str
    # A column, shown with one dimension.
    flat: bool = False
    # The operation's word for the type of values: the C interface gives f16 and bf16 one type.
    values: str = ""

    def type_name(self, tensor: abi.Tensor) -> str:
        """The type of the items, as NumPy and PyTorch both spell it."""
        return _HALF_TYPES[self.values] if tensor.type == abi.U16 else _PLAIN_TYPES[tensor.type]

    def geometry(self, tensor: abi.Tensor) -> tuple[tuple[int, ...], tuple[int, ...]]:
        """The shape, and the strides in items."""
        if self.flat:
            return (tensor.rows,), (tensor.row_stride,)
        return (tensor.rows, tensor.columns), (tensor.row_stride, tensor.column_stride)


@dataclass(frozen=True)
class Operands:
    inputs: list[Operand]
    outputs: list[Operand]


def operands_of(operation: str) -> Operands | None:
    """None for a malformed name, which the harness refuses in its own words."""
    path, *pairs = operation.split(":")
    kind, *fields = path.split("/")
    options = {key: value for key, _, value in (pair.partition("=") for pair in pairs)}
    if _FIELD_COUNTS.get(kind) != len(fields):
        return None
    match kind:
        case "encode" | "scaled-encode":
            return _encode(fields[0], options, scaled=kind == "scaled-encode")
        case "decode":
            return Operands([Operand("codes", True)], [Operand("values", True, fields[1])])
        case "limits":
            return Operands([], [Operand("limits")])
        case "pack":
            return Operands([Operand("codes")], [Operand("packed")])
        case "unpack":
            return Operands([Operand("packed")], [Operand("codes")])
        case "quantize":
            extras = [Operand(name) for name in ("amax", "reciprocal") if name in options]
            return Operands(
                [Operand("values", values=fields[0]), *_tensor_scales(options, "")],
                [_scales(options, ""), Operand("codes"), *extras],
            )
        case "dequantize":
            return Operands(
                [_scales(options, ""), Operand("codes"), *_tensor_scales(options, "")],
                [Operand("values", values=fields[1])],
            )
        case "affine":
            offsets = [Operand("offsets")] if fields[1] == "uint8" else []
            inputs = [Operand("values", values=fields[0]), Operand("scales"), *offsets]
            return Operands(inputs, [Operand("codes")])
        case _:
            return _product(fields, options, flat=kind == "dot")


def _encode(source: str, options: dict[str, str], *, scaled: bool) -> Operands:
    inputs = [Operand("values", True, source)]
    if scaled:
        inputs.append(Operand("scale", True))
    if options.get("round") == "stochastic" and options.get("random") != "own":
        inputs.append(Operand("random", True))
    return Operands(inputs, [Operand("codes", True)])


def _product(fields: list[str], options: dict[str, str], *, flat: bool) -> Operands:
    inputs = []
    for side, element in zip("ab", fields, strict=False):
        if element not in _HALF_TYPES and options.get(f"{side}-scales") != "none":
            inputs.append(_scales(options, f"{side}-"))
        inputs.append(Operand(side, values=element))
    if "addend" in options:
        inputs.append(Operand("c", flat, options["addend"]))
    inputs += _tensor_scales(options, "a_", "b_")
    return Operands(inputs, [Operand("results", flat, fields[2])])


def _scales(options: dict[str, str], prefix: str) -> Operand:
    key = f"{prefix}scales"
    # No other type of scale has 16 bits.
    return Operand(key.replace("-", "_"), options.get(key, "linear") != "linear", "bf16")


def _tensor_scales(options: dict[str, str], *prefixes: str) -> list[Operand]:
    return [Operand(f"{prefix}tensor_scale") for prefix in prefixes if "tensor-scale" in options]
