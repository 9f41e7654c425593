"""The method registry. Each public module or package here holds one method and its ``METHOD`` record."""

import pkgutil
from importlib import import_module

from ..model import Method, Panel
from ..model.messages import choose


def method_names() -> list[str]:
    """Every method's name, without loading any."""
    return [info.name.replace("_", "-") for info in pkgutil.iter_modules(__path__) if info.name[0] != "_"]


def get_method(name: str) -> Method:
    """One method by name."""
    module = choose(str(name).replace("_", "-"), method_names(), "method").replace("-", "_")
    return import_module(f".{module}", __name__).METHOD


def methods(panel: Panel | None = None) -> list[Method]:
    """Every method, or those that can run on a panel."""
    every = [get_method(name) for name in method_names()]
    return [method for method in every if panel is None or method.unsuitable_because(panel) is None]
