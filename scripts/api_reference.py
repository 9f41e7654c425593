"""Write docs/api.md from the public names' signatures and docstrings: python scripts/api_reference.py"""

import ast
import inspect
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

import cellparts

PAGE = Path(__file__).parents[1] / "docs" / "api.md"
HEADING = """# API reference

Every public name of `import cellparts`. This page is made from the docstrings by `scripts/api_reference.py`.
"""


def reference() -> str:
    """The whole page: functions first, then the types that they take and return."""
    named = dict(_public())
    types = {name: thing for name, thing in named.items() if inspect.isclass(thing)}
    functions = {name: thing for name, thing in named.items() if name not in types}
    sections = [HEADING]
    for title, group in (("Functions", functions), ("Types", types)):
        sections += [f"## {title}\n", *(_entry(name, thing) for name, thing in group.items())]
    return "\n".join(sections)


def _public() -> Iterator[tuple[str, object]]:
    for name in dir(cellparts):
        if isinstance(thing := getattr(cellparts, name), ModuleType):
            for inner, function in inspect.getmembers(thing, inspect.isfunction):
                if not inner.startswith("_") and function.__code__.co_filename == thing.__file__:
                    yield f"cellparts.{name}.{inner}", function
        else:
            yield f"cellparts.{name}", thing


def _entry(name: str, thing: object) -> str:
    assert callable(thing)
    node = ast.parse(textwrap.dedent(inspect.getsource(thing))).body[0]
    assert isinstance(node, ast.FunctionDef | ast.ClassDef)
    lines = [f"### `{name}`\n"]
    if isinstance(node, ast.FunctionDef):
        # A chart's function is offered under another name, and then returns only its figure.
        node.name = name.rpartition(".")[2]
        lines.append(f"`{_signature(node).replace('-> Chart', '-> Figure')}`\n")
    lines.append(_markdown(ast.get_docstring(node) or "") + "\n")
    members = [it for it in node.body if isinstance(it, ast.FunctionDef) and not it.name.startswith("_")]
    if isinstance(node, ast.ClassDef) and members:
        lines += [*map(_member, members), ""]
    return "\n".join(lines)


def _signature(function: ast.FunctionDef) -> str:
    arguments = ast.unparse(function.args).removeprefix("self").removeprefix("cls").removeprefix(", ")
    return f"{function.name}({arguments}) -> {ast.unparse(function.returns or ast.Constant(None))}"


def _member(function: ast.FunctionDef) -> str:
    is_property = any("property" in ast.unparse(it) for it in function.decorator_list)
    summary = " ".join(_markdown(ast.get_docstring(function) or "").split("\n\n")[0].split())
    return f"- `.{function.name if is_property else _signature(function)}`: {summary}"


def _markdown(docstring: str) -> str:
    """Sections such as "Args:" become bold, and their indented items become a list."""
    text = re.sub(r"^(\w+):$", r"**\1**\n", docstring.replace("``", "`"), flags=re.MULTILINE)
    text = re.sub(r"^    (\w[\w, ]*):(?= )", r"- `\1`:", text, flags=re.MULTILINE)
    return re.sub(r"^ {4,}", "  ", text, flags=re.MULTILINE)


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
