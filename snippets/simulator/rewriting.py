"""Rewrite a kernel's source so that Python runs it as the compiler reads it.

The new function calls `rules` at each assignment, call, branch and loop. It keeps the
file and the lines of the old one.
"""

import ast
import copy
import inspect
import itertools
import types
import weakref
from collections.abc import Callable, Iterable
from typing import Any

from snippets.simulator import rules

Function = Callable[..., Any]
RULES = "_rules_"

_rewritten: weakref.WeakKeyDictionary[Function, Function] = weakref.WeakKeyDictionary()


def rewritten(function: Function) -> Function:
    """The function to run in place of a kernel, or of a helper that it calls."""
    if function not in _rewritten:
        _rewritten[function] = _rewrite(function)
    return _rewritten[function]


def _rewrite(old: Function) -> Function:
    lines, first = inspect.getsourcelines(old)
    indented = lines[0][0].isspace()
    tree = ast.parse("if True:\n" * indented + "".join(lines))
    ast.increment_lineno(tree, first - 1 - indented)
    definition = next(n for n in ast.walk(tree) if isinstance(n, ast.FunctionDef))
    definition.decorator_list = []
    cells = dict(zip(old.__code__.co_freevars, old.__closure__ or (), strict=True))
    outside = {**old.__globals__, **inspect.getclosurevars(old).nonlocals}
    local = {*old.__code__.co_varnames, *old.__code__.co_cellvars}
    plain = {k for k, v in outside.items() if k not in local and _is_plain(v)}
    definition.body = _Rewriter(plain).block(definition.body)

    # Inside another function, its free names stay free, and `rules` becomes one.
    cells[RULES] = types.CellType(rules)
    module: Any = ast.parse(f"def outer({', '.join(cells)}): pass")
    module.body[0].body = [definition]
    code = compile(ast.fix_missing_locations(module), old.__code__.co_filename, "exec")
    code = _inner(_inner(code))
    closure = tuple(cells[name] for name in code.co_freevars)
    new = types.FunctionType(code, old.__globals__, None, old.__defaults__, closure)
    new.__kwdefaults__, new.__annotations__ = old.__kwdefaults__, old.__annotations__
    return new


def _inner(code: types.CodeType) -> types.CodeType:
    return [one for one in code.co_consts if isinstance(one, types.CodeType)][-1]


def _is_plain(value: Any) -> bool:
    """Whether it is a global of a kind that the compiler refuses."""
    if isinstance(value, types.FunctionType):
        ours = value.__module__.startswith("triton.")
        return not ours and not hasattr(value, "__triton_builtin__")
    return isinstance(value, int | float | str)


def _stored(statements: Iterable[ast.AST]) -> set[str]:
    return {
        node.id
        for statement in statements
        for node in ast.walk(statement)
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
    }


def _code(template: str, at: Any, **parts: ast.AST) -> Any:
    """Statements on the line of `at`, in which the names in `parts` are replaced."""

    class Filling(ast.NodeTransformer):
        def visit(self, node: ast.AST) -> Any:
            if isinstance(node, ast.Name) and node.id in parts:
                return parts[node.id]
            vars(node).update(place)
            return self.generic_visit(node)

    # One point, since Python takes the line of a method's call from where it ends.
    place = dict.fromkeys(("lineno", "end_lineno"), at.lineno)
    place |= dict.fromkeys(("col_offset", "end_col_offset"), at.col_offset)
    return Filling().visit(ast.parse(template)).body


def _expression(template: str, at: ast.AST, **parts: ast.AST) -> Any:
    return _code(template, at, **parts)[0].value


class _Rewriter(ast.NodeTransformer):
    def __init__(self, plain_globals: set[str]) -> None:
        self.plain_globals = plain_globals
        self.loops: list[str] = []
        self.fresh = (f"_{number}_" for number in itertools.count())

    def block(self, statements: list[ast.stmt]) -> list[ast.stmt]:
        return self.generic_visit(ast.Module(statements, [])).body  # type: ignore[attr-defined]

    def visit_Name(self, node: ast.Name) -> Any:
        if node.id not in self.plain_globals:
            return node
        return _expression(f"{RULES}.plain_global({node.id!r}, X)", node, X=node)

    def visit_Call(self, node: ast.Call) -> Any:
        self.generic_visit(node)
        node.func = _expression(f"{RULES}.called(X)", node, X=node.func)
        return node

    def visit_Attribute(self, node: ast.Attribute) -> Any:
        self.generic_visit(node)
        if node.attr != "value" or not isinstance(node.ctx, ast.Load):
            return node
        return _expression(f"{RULES}.value_of(X)", node, X=node.value)

    def visit_Assign(self, node: ast.Assign) -> Any:
        rule = "unpacked" if isinstance(node.targets[0], ast.Tuple) else "assigned"
        node.value = _expression(f"{RULES}.{rule}(X)", node, X=self.visit(node.value))
        return node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> Any:
        if node.value:
            node.value = self.visit(node.value)
            if "constexpr" not in ast.unparse(node.annotation):
                node.value = _expression(f"{RULES}.assigned(X)", node, X=node.value)
        return node

    def visit_BoolOp(self, node: ast.BoolOp) -> Any:
        is_and = isinstance(node.op, ast.And)
        result, *others = map(self.visit, node.values)
        for other in others:
            left = next(self.fresh)
            right = f"Y if {RULES}.goes_on({left}, {is_and}) else {left}"
            both = f"{RULES}.joined({left} := X, {right}, {is_and})"
            result = _expression(both, node, X=result, Y=other)
        return result

    def visit_Compare(self, node: ast.Compare) -> Any:
        if len(node.ops) == 1:
            return self.generic_visit(node)
        sides = itertools.pairwise([node.left, *node.comparators])
        pairs: list[ast.expr] = [
            ast.copy_location(ast.Compare(copy.deepcopy(left), [op], [right]), node)
            for op, (left, right) in zip(node.ops, sides, strict=True)
        ]
        return self.visit(ast.copy_location(ast.BoolOp(ast.And(), pairs), node))

    def visit_UnaryOp(self, node: ast.UnaryOp) -> Any:
        self.generic_visit(node)
        if not isinstance(node.op, ast.Not):
            return node
        return _expression(f"{RULES}.negated(X)", node, X=node.operand)

    def visit_If(self, node: ast.If) -> Any:
        test, region = next(self.fresh), next(self.fresh)
        then, otherwise = _stored(node.body), _stored(node.orelse)
        opening = f"{region} = {RULES}.branch({test}, {tuple(then | otherwise)})"
        # The compiler reads both branches, whichever of them is taken.
        for leaving in filter(self.is_refusable, ast.walk(node)):
            opening += f"\nif {region}: {self.leaves(leaving)}"
        before = _code(f"{test} = X\n{opening}", node.test, X=self.visit(node.test))
        node.test = _expression(test, node.test)
        node.body, node.orelse = self.block(node.body), self.block(node.orelse)
        return [*before, node, *self.closing(region, then ^ otherwise, node)]

    def visit_For(self, node: ast.For) -> Any:
        if not isinstance(call := node.iter, ast.Call):
            return self.generic_visit(node)
        spelling = ast.unparse(call.func).rpartition(".")[2]
        region, names = next(self.fresh), _stored(node.body) - _stored([node.target])
        opening = f"{region} = {RULES}.loop({tuple(names)}, {spelling!r}, X)"
        before = _code(opening, node, X=copy.deepcopy(call.func))
        self.generic_visit(call)
        call.args[:0] = _expression(region, node), call.func
        call.func = _expression(f"{RULES}.counting", node)
        self.loop_body(node, region, names)
        return [*before, node]

    def visit_While(self, node: ast.While) -> Any:
        region, names = next(self.fresh), _stored(node.body)
        node.test = self.visit(node.test)
        self.loop_body(node, region, names)
        return [*_code(f"{region} = {RULES}.loop({tuple(names)}, '')", node), node]

    def loop_body(
        self, node: ast.For | ast.While, region: str, names: set[str]
    ) -> None:
        self.loops.append(region)
        node.body = [*self.block(node.body), *self.closing(region, names, node)]
        self.loops.pop()

    def closing(self, region: str, names: set[str], at: ast.AST) -> list[ast.stmt]:
        gone = next(self.fresh)
        lines = [f"if {region}:", f"{gone} = {region}.close({tuple(names)})"]
        lines += [f"if {name!r} in {gone}: del {name}" for name in sorted(names)]
        return _code("\n    ".join(lines), at)

    def is_refusable(self, node: ast.AST) -> bool:
        in_a_loop = isinstance(node, ast.Return) and bool(self.loops)
        return in_a_loop or isinstance(node, ast.Break | ast.Continue)

    def leaves(self, node: Any) -> str:
        word = type(node).__name__.lower()
        return f"{RULES}.leaves({word!r}, {node.lineno}, {', '.join(self.loops)})"

    def visit_Return(self, node: ast.stmt) -> Any:
        self.generic_visit(node)
        return [*_code(self.leaves(node), node), node] if self.loops else node

    visit_Break = visit_Continue = visit_Return
