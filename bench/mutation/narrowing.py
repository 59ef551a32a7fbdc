"""Which intermediates and adders of a C function can be narrowed, and to what.

A narrowing is a C expression of `{}`, kept under the words that describe it. See narrowing.h.
"""

import re
from collections.abc import Iterator
from typing import Any

from pycparser import c_ast

Node = Any

FLOATS = {"double": "{}", "float": "(float){}", "f16": "(_Float16){}", "bf16": "rounded({}, 7)"}
# One bit short of float32, and of the weakest matrix unit.
FLOAT_ADDERS = {f"{bits} fraction bits": f"rounded({{}}, {bits})" for bits in (22, 12)}
BITS_SHORT = (1, 2, 4)


def adder_widths(text: str) -> dict[int, int]:
    """By the line that declares the adder."""
    found = (re.search(r"// needs (\d+) bits", line) for line in text.splitlines())
    return {number: int(match[1]) for number, match in enumerate(found, 1) if match}


def narrower_types(type_name: str) -> dict[str, str]:
    """A size_t has none: a narrow index shows only in tensors far larger than any tried here."""
    if type_name in FLOATS:
        return dict(list(FLOATS.items())[list(FLOATS).index(type_name) + 1 :])
    if not (match := re.fullmatch(r"(u?int)(\d+)_t", type_name)):
        return {}
    names = [f"{match[1]}{bits}_t" for bits in (32, 16, 8) if bits < int(match[2])]
    return {name: f"({name}){{}}" for name in names}


def scalar_type(declared: Node) -> str:
    """Of an array, its items'. Empty for a pointer."""
    while not isinstance(declared, (c_ast.IdentifierType, c_ast.PtrDecl)):
        declared = declared.type
    return " ".join(getattr(declared, "names", []))


def declarations_in(node: Node) -> Iterator[Node]:
    if isinstance(node, c_ast.Decl):
        yield node
    for _, child in node.children():
        yield from declarations_in(child)


class Variables:
    """Those of one function."""

    def __init__(self, function: Node, widths: dict[int, int]) -> None:
        declared = list(declarations_in(function))
        self.types = {node.name: scalar_type(node) for node in declared} | {"F32": "float"}
        self.returned = scalar_type(function.decl)
        self.widths = {node.name: widths.get(node.coord.line) for node in declared}

    def type_of(self, lvalue: Node) -> str:
        if isinstance(lvalue, (c_ast.ArrayRef, c_ast.FuncCall)):
            lvalue = lvalue.name
        return self.types.get(lvalue.name, "") if isinstance(lvalue, c_ast.ID) else ""

    def intermediate_in(self, node: Node) -> tuple[str, str] | None:
        """The field of `node` that is stored, added, cast or returned, and its type then."""
        match node:
            case c_ast.Decl():
                field, type_name = "init", scalar_type(node)
            case c_ast.Assignment():
                field, type_name = "rvalue", self.type_of(node.lvalue)
            case c_ast.Cast():
                field, type_name = "expr", scalar_type(node.to_type)
            case c_ast.Return():
                field, type_name = "expr", self.returned
            case _:
                return None
        value = getattr(node, field)
        is_computed = value is not None and not isinstance(value, (c_ast.Constant, c_ast.InitList))
        return (field, type_name) if is_computed else None

    def narrower_adders(self, node: Node) -> dict[str, str]:
        """For the sum that a += leaves."""
        if not (isinstance(node, c_ast.Assignment) and node.op == "+="):
            return {}
        type_name = self.type_of(node.lvalue)
        adders = {f"as {name}": how for name, how in narrower_types(type_name).items()}
        if type_name in FLOATS:
            return adders | FLOAT_ADDERS
        if isinstance(node.lvalue, c_ast.ID) and (width := self.widths[node.lvalue.name]):
            for bits in (width - short for short in BITS_SHORT):
                adders[f"wraps at {bits} bits"] = f"wrapped({{}}, {bits})"
            adders[f"saturates at {width - 1} bits"] = f"saturated({{}}, {width - 1})"
        return adders
