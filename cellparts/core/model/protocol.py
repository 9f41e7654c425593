"""One way to deconvolve: a panel, a method and the method's options."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from .panel import Panel


@dataclass(frozen=True)
class PanelRecipe:
    """How to build a panel from any reference, so that a benchmark can build it without the mixed donors.

    Attributes:
        strategy: one of ``build_panel``'s, such as "pairwise" or "cove".
        settings: further arguments of ``build_panel``, such as ``{"per_pair": 1000}``.
        sets: the letters of the reference's sets to build from, such as "AC"; empty for all profiles.
        profiles: the names of the only profiles to build from; None for all.
        replaces: the name of the finished panel that was made by this recipe, if there is one.
    """

    strategy: str
    settings: Mapping[str, object] = field(default_factory=dict, hash=False)
    sets: str = ""
    profiles: frozenset[str] | None = None
    replaces: str | None = None


@dataclass(frozen=True)
class Protocol:
    """A panel, the method to run on it, and the method's options.

    Protocols compare by value and can be dictionary keys: ``Protocol("blood-450k", "cp", {"constraint":
    "equality"})``.

    Attributes:
        panel: a ``Panel``; the name or file of one; or a recipe, which a benchmark builds from its reference.
        method: a name from ``methods``. None means the panel's default method.
        options: the method's settings, where they differ from its defaults.
        name: what to call the protocol in tables, in place of its panel and method.
    """

    panel: Panel | PanelRecipe | str
    method: str | None = None
    options: Mapping[str, object] = field(default_factory=dict, hash=False)
    name: str = ""

    @property
    def panel_name(self) -> str:
        """The name of the panel, or the recipe's strategy and settings: "pairwise-1000"."""
        if isinstance(self.panel, PanelRecipe):
            return self.panel.replaces or "-".join(
                map(str, [self.panel.strategy, *self.panel.settings.values()])
            )
        return self.panel.name if isinstance(self.panel, Panel) else str(self.panel)

    @property
    def label(self) -> str:
        """The name or, without one, the parts: "blood-450k + cp (constraint=equality)"."""
        parts = " + ".join(dict.fromkeys(filter(None, [self.panel_name, self.method])))
        options = ", ".join(f"{option}={value}" for option, value in self.options.items())
        return self.name or (f"{parts} ({options})" if options else parts)
