"""The API reference. It reads the source, so it needs neither torch nor Triton."""

import ast
import contextlib
import functools
from collections.abc import Iterator

from scripts import plain_text
from scripts.directives import Page, directive
from scripts.highlight import highlight
from snippets.paths import PACKAGE

Definition = ast.FunctionDef | ast.ClassDef

WIDTH = 80

# By the text, so that `mkdocs serve` parses again only what has changed.
_parse = functools.cache(ast.parse)


@directive
def api(page: Page, module: str, *names: str) -> str:
    """A heading, signature and docstring for each name; by default, for `__all__`."""
    names = names or _exported(module)
    return "\n\n".join(_entry(_definition(module, name)) for name in names)


def _parsed(module: str) -> ast.Module:
    path = PACKAGE.parent.joinpath(*module.split("."))
    path = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
    return _parse(path.read_text("utf-8"))


def _exported(module: str) -> tuple[str, ...]:
    for node in _parsed(module).body:
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "__all__":
            return tuple(ast.literal_eval(node.value))
    raise LookupError(f"{module} has no __all__: say which names to show")


def _definition(module: str, name: str) -> Definition:
    tree = _parsed(module)
    for statement in tree.body:
        if isinstance(statement, Definition) and statement.name == name:
            return statement
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and {name, "*"} & {
            x.name for x in node.names
        }:
            with contextlib.suppress(LookupError):
                return _definition(str(node.module), name)
    raise LookupError(f"{module} has no function or class called {name}")


def _entry(node: Definition) -> str:
    docstring = ast.get_docstring(node)
    if not docstring:
        raise LookupError(f"{node.name} is public, and needs a docstring")
    lines = _class(node) if isinstance(node, ast.ClassDef) else _function(node)
    signature = highlight("\n".join(lines).replace("torch.Tensor", "Tensor"))
    return (
        f"### `{node.name}` {{ #{node.name} }}\n\n"
        f'<div class="signature">{signature}{plain_text.paragraphs(docstring)}</div>'
    )


def _function(node: ast.FunctionDef) -> Iterator[str]:
    # Of the decorators, only this one changes how a function is used.
    if "contextmanager" in map(ast.unparse, node.decorator_list):
        yield "@contextmanager"
    parameters = _parameters(node.args)
    result = f" -> {ast.unparse(node.returns)}" if node.returns else ""
    one_line = f"def {node.name}({', '.join(parameters)}){result}"
    if len(one_line) <= WIDTH:
        yield one_line
    else:
        yield f"def {node.name}("
        yield from (f"    {parameter}," for parameter in parameters)
        yield f"){result}"


def _parameters(arguments: ast.arguments) -> list[str]:
    parameters: list[str] = []
    for piece in ast.unparse(arguments).split(", "):
        last = parameters[-1] if parameters else ""
        if sum(map(last.count, "([{")) > sum(map(last.count, ")]}")):
            parameters[-1] += f", {piece}"  # that comma was inside brackets
        else:
            parameters.append(piece.replace("=", " = ", 1))
    return parameters


def _class(node: ast.ClassDef) -> Iterator[str]:
    """The fields and properties: what a reader can ask of an instance."""
    bases = ", ".join(map(ast.unparse, node.bases))
    yield f"class {node.name}({bases})" if bases else f"class {node.name}"
    for member in node.body:
        match member:
            case ast.AnnAssign(target=ast.Name(id=name), annotation=kind):
                yield f"    {name}: {ast.unparse(kind)}"
            case ast.FunctionDef(
                name=name,
                decorator_list=[ast.Name(id="property")],
                returns=ast.expr() as kind,
            ):
                yield f"    {name}: {ast.unparse(kind)}"
