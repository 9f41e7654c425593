"""The ovarian study of Biskup et al. 2024 (doi:10.1038/s41598-024-61857-y), on any reference."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from ..builders.quality import assess_panel
from ..builders.references import ReferenceSource, load_reference
from ..io.sheets import SheetSource
from ..model import InputError, Progress, Reference, portion, silent
from ..model.messages import listing
from ..model.progress import steps
from ..model.protocol import PanelRecipe, Protocol
from ..model.samples import are_among
from ..model.tree import TREE, classify
from ..panels.library import ready_panels
from .held_out_mixtures import Mixer
from .immune_cap import run_benchmark
from .protocols import gather_protocols, set_letters, usual_protocols, with_panels
from .scenario import Scenario

SETS = "ABCD"
STUDY_CAPS = tuple(percent / 100 for percent in range(25, 85, 5))

_PAPER_DESIGN = Scenario(overlap=True, noise=0.0, mixtures=60)


@dataclass(frozen=True, eq=False)
class Study:
    """The study's tables, by name.

    ``summary`` sets the main figures beside the paper's. ``strategies`` and ``strategy_metrics`` compare
    the ways to build a panel on held-out donors. A reference with sets A–D also has ``ranking`` and
    ``metrics`` of the eight protocols, the ``caps`` sweep without tumour, and ``recognition``.
    """

    tables: Mapping[str, pd.DataFrame]
    notes: tuple[str, ...]

    @property
    def summary(self) -> pd.DataFrame:
        """By figure: ours with donors held out, ours in the paper's overlapping design, and the paper's."""
        return self.tables["summary"]

    def __repr__(self) -> str:
        return f"<Study: {self.notes[0]}>\n{self.summary.round(3).to_string()}"


def has_sets(reference: Reference) -> bool:
    """Whether the sheet's ``set`` column names all of A, B, C and D."""
    return set(SETS) <= set(set_letters(reference))


def study_protocols(
    reference: ReferenceSource = "ovary-sim", labels: SheetSource | None = None
) -> list[Protocol]:
    """The eight protocols, for a reference whose sheet has a ``set`` column.

    A and B are independent sets of normal cells; C and D are cancer lines. HEpiDISH is the standard
    panel where that has been fetched and fits. Otherwise it is rebuilt from set A, as "HEpiDISH-style".
    """
    profiles = load_reference(reference, labels)
    if not has_sets(profiles):
        found = sorted(set(set_letters(profiles)) - {""})
        raise InputError(
            f"The eight protocols need a 'set' column that puts each profile of {profiles.name} in A or B "
            f"(normal cells) or C or D (cancer lines). It names {listing(found) if found else 'no set'}."
        )
    standard = None if profiles.simulated else ready_panels().get("hepidish")
    stage = {}
    first = Protocol(PanelRecipe("one-vs-all", sets="A"), "rpc", name="HEpiDISH-style")
    if standard and are_among(standard.features, profiles.values.index).mean() > 0.5:
        first, stage = Protocol(standard, "rpc", name="HEpiDISH"), {"immune_stage": "hepidish"}
    protocols = [first, Protocol(PanelRecipe("one-vs-all", stage, "AC"), "rpc", name="HEpiDISH-OC")]
    for title, method in (("MethylCIBERSORT", "cibersort"), ("ARIC", "aric")):
        (usual,) = gather_protocols(profiles, method_names=method)
        assert isinstance(usual.panel, PanelRecipe)
        protocols += [
            replace(usual, panel=replace(usual.panel, sets=sets), name=f"{title} {'+'.join(sets)}")
            for sets in ("AC", "BD", SETS)
        ]
    return protocols


def named_protocols(reference: Reference) -> dict[str, Protocol]:
    """Every protocol that menus offer for a reference: the usual ones, and the study's if it has the sets."""
    presets = study_protocols(reference) if has_sets(reference) else []
    return {protocol.label: protocol for protocol in (*usual_protocols(reference), *presets)}


def study_panels(reference: Reference, progress: Progress = silent) -> list[Protocol]:
    """The eight protocols, each with its panel built from all the profiles of its sets."""
    return with_panels(study_protocols(reference), Mixer(reference).reference, progress)


def run_study(
    reference: ReferenceSource = "ovary-sim",
    labels: SheetSource | None = None,
    *,
    mixtures: int = 300,
    repeats: int = 3,
    seed: int = 0,
    progress: Progress = silent,
) -> Study:
    """Compare the panel strategies and, where the reference names sets A–D, run the whole ovarian study.

    Args:
        reference, labels: pure methylation profiles, as for ``build_panel``.
        mixtures, repeats: for the held-out design. The paper's own has 60 mixtures in three repeats.
    """
    held_out = Scenario(mixtures=mixtures, repeats=repeats, seed=seed)
    profiles = load_reference(reference, labels, progress=portion(progress, 0, 0.05))
    if profiles.modality != "methylation":
        raise InputError(
            f"The study is about methylation, and {profiles.name} is not. Use benchmark instead."
        )
    mixer, whole = Mixer(profiles), has_sets(profiles)
    strategies = [
        *gather_protocols(profiles, strategies="one-vs-all"),
        *gather_protocols(profiles, method_names=["cibersort", "aric", "cove"]),
    ]
    compared = run_benchmark(mixer, strategies, held_out, portion(progress, 0.05, 0.35 if whole else 1))
    tables = {"strategies": compared.ranking, "strategy_metrics": compared.metrics}
    kind = "simulated profiles" if profiles.simulated else "real profiles"
    notes = [f"Our figures are from simulated mixtures of the {kind} of {profiles.name}."]
    if whole:
        designs = {"held_out": held_out, "overlapping": replace(_PAPER_DESIGN, seed=seed)}
        tables |= _protocol_tables(mixer, designs, portion(progress, 0.35, 1))
        notes.append(
            "Overlapping figures and recognise-self are in-sample. The paper's are from its own real data."
        )
    else:
        notes.append("The sheet names no sets A–D, so the eight protocols were left out.")
    rows = [*(_beside_the_paper(tables) if whole else ()), *_strategy_rows(tables)]
    summary = pd.DataFrame(rows, columns=["figure", "held_out", "overlapping", "paper"]).set_index("figure")
    summary = summary.astype({"held_out": float, "overlapping": float})
    return Study({"summary": summary, **tables}, tuple(notes))


def _protocol_tables(
    mixer: Mixer, designs: Mapping[str, Scenario], progress: Progress
) -> dict[str, pd.DataFrame]:
    protocols = study_protocols(mixer.reference)
    tumour = tuple(_named(mixer.cell_types, "tumour"))
    parts = {}
    for (name, scenario), step in steps(designs.items(), progress):
        ten = run_benchmark(mixer, protocols, scenario, portion(step, 0, 0.8))
        nine = run_benchmark(mixer, protocols[:1], replace(scenario, without=tumour))
        markers = {one.label: len(mixer.panel(one, ten.scenario).features) for one in protocols}
        parts[name] = {
            "ranking": ten.ranking.assign(markers=pd.Series(markers)),
            "metrics": ten.metrics,
            "caps": nine.sweep(STUDY_CAPS, progress=portion(step, 0.8, 1)),
        }
    tables = {
        table: pd.concat({name: part[table] for name, part in parts.items()}, names=["design"])
        for table in ("ranking", "metrics", "caps")
    }
    panel, letters = mixer.panel(protocols[1], _PAPER_DESIGN), set_letters(mixer.reference)
    recognised = {
        name: assess_panel(panel, mixer.reference.take(letters.index[letters.isin(list(sets))]), method="rpc")
        for name, sets in (("recognise_self", "AC"), ("recognise_other", "BD"))
    }
    return tables | {
        "recognition": pd.DataFrame({name: one.by_type["recognised"] for name, one in recognised.items()})
    }


Row = tuple[str, float | None, float | None, str]


def _beside_the_paper(tables: Mapping[str, pd.DataFrame]) -> Iterator[Row]:
    """The figures that the paper's text states, worked out from our tables."""
    caps, metrics, ranking = (tables[name].reset_index() for name in ("caps", "metrics", "ranking"))
    first = caps["protocol"].iloc[0]

    def row(figure: str, table: pd.DataFrame, column: str, how: str, paper: str) -> Row:
        by_design = table.groupby("design")[column].agg(how)
        return figure, by_design.get("held_out"), by_design.get("overlapping"), paper

    def of(table: pd.DataFrame, *keys: str) -> pd.DataFrame:
        return table[table["cell_type"].isin(_named(table["cell_type"].unique(), *keys))]

    tissue = of(caps, "epithelium", "fibroblast")
    figure = f"{first}, epithelium and fibroblast: least Spearman under any cap"
    yield row(figure, tissue, "spearman", "min", "≥ 0.97")
    for cap, spearman, medape in ((STUDY_CAPS[0], "0.47", "0.77"), (STUDY_CAPS[-1], "0.96", "0.33")):
        b_cells = of(caps[caps["immune_cap"] == cap], "b")
        yield row(f"{first}, B cells: Spearman under a {cap:.0%} cap", b_cells, "spearman", "mean", spearman)
        yield row(f"{first}, B cells: MedAPE under a {cap:.0%} cap", b_cells, "medape", "mean", medape)
    main = of(metrics[metrics["protocol"] != first], "tumour", "epithelium", "fibroblast")
    aware = "Tumour-aware protocols, tumour, epithelium and fibroblast"
    yield row(f"{aware}: least Spearman", main, "spearman", "min", "≥ 0.95")
    unsigned = main.assign(bias=main["bias"].abs())
    yield row(f"{aware}: largest bias", unsigned, "bias", "max", "≤ 0.05, with one exception")
    for protocol, ranks in ranking.groupby("protocol", sort=False):
        paper = (
            "best" if protocol == "MethylCIBERSORT A+B+C+D" else "weakest sets" if "B+D" in protocol else ""
        )
        yield row(f"{protocol}: rank of eight", ranks, "rank", "mean", paper)
    recognition = tables["recognition"]
    tumour = recognition.index.isin(_named(recognition.index, "tumour"))
    for kind, part, paper in (
        ("normal", ~tumour, "0.90 other, 0.92 self"),
        ("tumour", tumour, "0.96 other, 0.97 self"),
    ):
        own, other = recognition[part].mean()[["recognise_self", "recognise_other"]]
        yield f"HEpiDISH-OC, {kind} profiles: share recognised", other, own, paper


def _strategy_rows(tables: Mapping[str, pd.DataFrame]) -> Iterator[Row]:
    for protocol, figures in tables["strategies"].iterrows():
        yield f"{protocol}: RMSE of all types", figures["rmse"], None, ""
        by_type = tables["strategy_metrics"].loc[protocol, "spearman"]
        yield f"{protocol}: mean Spearman", figures["spearman"], None, ""
        paper = "" if protocol == "cove" else "≥ 0.95"
        for name in _named(by_type.index, "tumour"):
            yield f"{protocol}: Spearman of {name}", by_type[name], None, paper


def _named(cell_types: Sequence[str], *keys: str) -> list[str]:
    """The names that stand for these nodes of the tree."""
    return [name for name in cell_types if classify(name) in [TREE[key] for key in keys]]
