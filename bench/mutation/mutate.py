"""Rewrites a C implementation so that each of its subjects holds all of its mutants at once.

Each mutated expression becomes `IS(n) ? changed : original`, with n counted from 1.
"""

import copy
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from narrowing import Variables, adder_widths, narrower_types
from pycparser import CParser, c_ast
from pycparser.c_generator import CGenerator

Node = Any

OTHER_OPERATORS = {
    "<": ["<=", ">"],
    "<=": ["<", "=="],
    ">": [">=", "<"],
    ">=": [">", "=="],
    "==": ["!=", ">="],
    "!=": ["==", ">"],
    "<<": [">>"],
    ">>": ["<<"],
    "+": ["-"],
    "-": ["+"],
    "*": ["+", "/"],
    "/": ["*"],
    "%": ["/"],
    "&": ["|"],
    "|": ["&"],
    "^": ["|"],
    "&&": ["||"],
    "||": ["&&"],
}
OTHER_FUNCTIONS = {
    "fabs": [""],
    "fabsf": [""],
    "fmaxf": ["fminf"],
    "fminf": ["fmaxf"],
    "rintf": ["roundf", "truncf"],
    "floorf": ["ceilf", "truncf"],
    "ceil": ["floor", "rint"],
    "lrint": ["lround"],
}
SHIFTS = {"<<": "SHIFT_LEFT", ">>": "SHIFT_RIGHT"}
TYPES = (
    "int8_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t, size_t,"
    " mxconform_tensor, mxconform_limits"
)

# A count past the width is undefined in C, and scalar and vector code then disagree.
PRELUDE = """#include "narrowing.h"
#ifdef MUTANT
#define IS(number) (MUTANT == number)
#else
static int chosen_mutant;
#define IS(number) __builtin_expect(chosen_mutant == number, 0)
#endif
#define SHIFT(a, op, n) ({ __auto_type bits_ = +(a); bits_ op ((n) & (8 * sizeof bits_ - 1)); })
#define SHIFT_LEFT(a, n) SHIFT(a, <<, n)
#define SHIFT_RIGHT(a, n) SHIFT(a, >>, n)
"""


@dataclass(frozen=True)
class Mutant:
    number: int
    line: int
    change: str


@dataclass(frozen=True)
class Subject:
    """One operation's function, with all that it calls."""

    operation: str
    source: str
    mutants: list[Mutant]

    @property
    def kind(self) -> str:
        return self.operation.split("/")[0]


def text_of(node: Node) -> str:
    return str(CGenerator(reduce_parentheses=True).visit(node))


def with_fields(node: Node, **fields: Any) -> Node:
    changed = copy.copy(node)
    for name, value in fields.items():
        setattr(changed, name, value)
    return changed


def map_children(node: Node, rewrite: Callable[[Node], Node]) -> Node:
    """Leaves types alone, and so the sizes of arrays."""
    fields: dict[str, Any] = {}
    for name in dict.fromkeys(name.split("[")[0] for name, _ in node.children()):
        if name not in ("type", "to_type"):
            child = getattr(node, name)
            fields[name] = list(map(rewrite, child)) if isinstance(child, list) else rewrite(child)
    return with_fields(node, **fields)


def other_constants(node: Node) -> list[str]:
    if node.type in ("float", "double"):
        digits = node.value.removesuffix("f")
        suffix = node.value.removeprefix(digits)
        real = np.float32 if suffix else np.float64
        value = real(float.fromhex(digits) if "x" in digits else float(digits))
        near = [np.nextafter(value, real(end)) for end in (np.inf, -np.inf)]
        others = [*near, value * 2 if value else 1]
        return [float(other).hex() + suffix for other in others]
    digits = node.value.rstrip("ul")
    whole = int(digits, 0)
    wholes = [whole + 1, whole - 1]
    if "x" in digits:
        wholes += [whole ^ (1 << bit) for bit in (whole.bit_length() // 2, whole.bit_length() - 1)]
    show = hex if "x" in digits else str
    return [show(other) for other in dict.fromkeys(wholes)]


def variations(node: Node) -> Iterator[Node]:
    """Expressions of the same type that differ from `node` at its root."""
    one = c_ast.Constant("int", "1")
    match node:
        case c_ast.Constant():
            yield from (with_fields(node, value=value) for value in other_constants(node))
        case c_ast.BinaryOp():
            yield from (with_fields(node, op=op) for op in OTHER_OPERATORS[node.op])
            if node.op in SHIFTS and not isinstance(node.right, c_ast.Constant):
                for op in "+-":
                    yield with_fields(node, right=c_ast.BinaryOp(op, node.right, one))
        case c_ast.UnaryOp(op="-" | "~"):
            yield with_fields(node, op="+")
        case c_ast.UnaryOp(op="!"):
            yield c_ast.UnaryOp("!", node)
        case c_ast.UnaryOp(op="++" | "p++"):
            yield c_ast.Assignment("+=", node.expr, c_ast.Constant("int", "2"))
        case c_ast.Assignment():
            yield node.lvalue
            for op in OTHER_OPERATORS.get(node.op[:-1], []):
                yield with_fields(node, op=op + "=")
        case c_ast.FuncCall():
            for name in OTHER_FUNCTIONS.get(node.name.name, []):
                yield with_fields(node, name=c_ast.ID(name))


def cast(type_name: str, node: Node) -> Node:
    return c_ast.FuncCall(c_ast.ID(f"({type_name})"), c_ast.ExprList([node]))


def passed_through(node: Node, type_name: str, narrowing: str) -> Node:
    value = text_of(cast(type_name, with_defined_shifts(node)))
    return cast(type_name, c_ast.ID(narrowing.format(value)))


def instrumented(node: Node, variables: Variables, mutants: list[Mutant]) -> Node:
    """Appends the mutants of `node` to `mutants`."""

    def choose(original: Node, other: Node, otherwise: Node, change: str = "") -> Node:
        is_dropped = isinstance(original, c_ast.Assignment) and other is original.lvalue
        change = change or f"{text_of(original)} -> {'nothing' if is_dropped else text_of(other)}"
        mutants.append(Mutant(len(mutants) + 1, original.coord.line, change))
        if isinstance(original, c_ast.Constant):
            other = c_ast.ID(f"((__typeof__({original.value})){other.value})")
        return c_ast.TernaryOp(c_ast.ID(f"IS({len(mutants)})"), other, otherwise)

    result = map_children(node, lambda child: instrumented(child, variables, mutants))
    if isinstance(node, (c_ast.If, c_ast.TernaryOp)):
        result.cond = choose(node.cond, c_ast.ID("0"), result.cond)
    if intermediate := variables.intermediate_in(node):
        field, type_name = intermediate
        value = getattr(node, field)
        for name, narrowing in narrower_types(type_name).items():
            other = passed_through(value, type_name, narrowing)
            otherwise = cast(type_name, getattr(result, field))
            setattr(
                result, field, choose(value, other, otherwise, f"{text_of(value)} -> as {name}")
            )
    for other in variations(node):
        result = choose(node, other, result)
    for name, narrowing in variables.narrower_adders(node).items():
        narrowed = passed_through(node.lvalue, variables.type_of(node.lvalue), narrowing)
        other = c_ast.ExprList([node, c_ast.Assignment("=", node.lvalue, narrowed)])
        result = choose(node, other, result, f"the sum {text_of(node.lvalue)} -> {name}")
    return result


def with_defined_shifts(node: Node) -> Node:
    node = map_children(node, with_defined_shifts)
    if isinstance(node, c_ast.BinaryOp) and node.op in SHIFTS:
        return c_ast.FuncCall(c_ast.ID(SHIFTS[node.op]), c_ast.ExprList([node.left, node.right]))
    return node


def called_from(name: str, functions: dict[str, Node]) -> set[str]:
    callees = set(re.findall(r"(\w+)\(", text_of(functions[name].body))) & functions.keys()
    return {name}.union(*(called_from(callee, functions) for callee in callees))


def form_of(operation: str) -> str:
    """Which part of adapter.c calls it."""
    if "round=stochastic" in operation:
        return "RANDOM"
    forms = {"encode": "VALUE", "decode": "VALUE", "scaled-encode": "SCALE", "limits": "LIMITS"}
    return forms.get(operation.split("/")[0], "TENSORS")


def subjects_of(path: Path) -> list[Subject]:
    text = path.read_text()
    code = re.sub(r"//.*|#include.*", "", text)
    tree = CParser().parse(f"typedef int {TYPES};\n#line 1\n{code}", str(path))
    functions = {node.decl.name: node for node in tree.ext if isinstance(node, c_ast.FuncDef)}
    subjects = []
    for operation, name, source in re.findall(r"// @ (\S+)\nstatic \w+ (\w+)\((\w+)", text):
        mutants: list[Mutant] = []
        needed = called_from(name, functions)
        parts = []
        for node in (node for own_name, node in functions.items() if own_name in needed):
            body = instrumented(node.body, Variables(node, adder_widths(text)), mutants)
            parts.append(text_of(with_fields(node, body=with_defined_shifts(body))))
        parts += [
            f'#define OPERATION "{operation}"',
            f"#define FUNCTION {name}",
            f"#define SOURCE {source}",
            f"#define TAKES_{form_of(operation)}",
            '#include "adapter.c"\n',
        ]
        subjects.append(Subject(operation, "\n".join([PRELUDE, *parts]), mutants))
    return subjects
