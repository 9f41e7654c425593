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


def own_method(panel: Panel) -> Method | None:
    """The method that a panel was made for, if it names one."""
    return get_method(panel.method) if panel.method else None


def default_method(panel: Panel) -> str:
    """The method that a panel was made for, or else the best one for its kind on docs/scoreboard.md.

    On methylation centroids COVE and RPC are level, and RPC gives the figures that EpiDISH's users know.
    """
    return panel.method or ("cove" if panel.modality == "rna" else "rpc")


def is_fitted_whole(panel: Panel) -> bool:
    """Whether a panel is more than a table of centroids, each column of which stands alone."""
    method = own_method(panel)
    return panel.kind == "model" or (method is not None and method.fits_whole_panel)
