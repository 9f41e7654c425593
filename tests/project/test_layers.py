"""The shape of the code: core's order and its purity."""

import ast
import importlib.util
import subprocess
import sys
from pathlib import Path

import cellparts
from cellparts.core.methods import method_names

CORE = Path(cellparts.__file__).parent / "core"
ORDER = """model parallel sheet stats kernels prepare io panels simulate tumour methods pipeline builders
explore scoring benchmark groups differential figures report"""
ON_DISK = {
    "open",
    "read_bytes",
    "read_text",
    "write_bytes",
    "write_text",
    "read_csv",
    "read_parquet",
    "mkdir",
}
MODULES = [path.relative_to(CORE) for path in sorted(CORE.rglob("*.py")) if path != CORE / "__init__.py"]


def imports(module):
    package = ".".join(["cellparts.core", *module.parts[:-1]])
    for node in ast.walk(ast.parse((CORE / module).read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{base}.{alias.name}" for alias in node.names)


def part(path):
    """The part that a module belongs to. A method's training stands with the panel builders."""
    return "builders" if "training" in path.parts else path.parts[0].removesuffix(".py")


def test_each_part_imports_only_those_before_it():
    order = ORDER.split()
    wrong = [
        (str(module), name)
        for module in MODULES
        for name in imports(module)
        if name.split(".")[0] == "cellparts"
        and order.index(part(Path(*name.split(".")[2:]))) > order.index(part(module))
    ]
    assert wrong == []


def test_core_has_no_interface_no_pickles_and_one_module_that_downloads():
    def users(*libraries):
        return {it.as_posix() for it in MODULES for name in imports(it) if name.split(".")[0] in libraries}

    assert users("streamlit", "typer", "rich", "pages", "pickle", "sklearn") == set()
    assert users("requests", "socket", "http") == {"io/catalogue.py"}


def test_only_three_parts_touch_the_disk():
    def calls(module):
        nodes = ast.walk(ast.parse((CORE / module).read_text(encoding="utf-8")))
        return {
            getattr(it.func, "attr", getattr(it.func, "id", "")) for it in nodes if isinstance(it, ast.Call)
        }

    assert {part(module) for module in MODULES if calls(module) & ON_DISK} <= {"io", "panels", "report"}


def test_generic_code_names_no_method():
    generic = [it for it in MODULES if it.parts[0] in ("pipeline", "scoring", "explore", "groups", "report")]
    tests = [
        (str(module), ast.unparse(node))
        for module in generic
        for node in ast.walk(ast.parse((CORE / module).read_text(encoding="utf-8")))
        if isinstance(node, ast.Compare)
        and "method" in ast.unparse(node.left)
        and any(getattr(it, "value", None) in method_names() for it in ast.walk(node))
    ]
    assert tests == []


def test_the_default_run_loads_no_heavy_library_that_it_does_not_need():
    code = (
        "import sys, cellparts; panel = cellparts.load_panel('blood-450k');"
        "cellparts.deconvolve(panel.centroids, panel, 'rpc');"
        "cellparts.methods(); heavy = 'streamlit plotly numba scipy.stats scipy.optimize scipy.special';"
        "print([name for name in heavy.split() if name in sys.modules])"
    )
    assert (
        subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
        == "[]\n"
    )
