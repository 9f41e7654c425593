"""Three ways to look at a composition: main types, the immune part, and every type."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..model import InputError, Panel, Result, Samples
from ..model.labels import (
    EPITHELIUM_OR_TUMOUR,
    immune_types,
    in_sentence,
    places,
    tumour_types,
    type_colours,
    type_labels,
)
from ..model.messages import choose, count, listing
from ..model.tree import TREE, CellType
from ..sheet.columns import column, levels

VIEWS = {"main": "Main types", "immune": "Immune subtypes", "all": "All types"}

SMALLEST_IMMUNE_TOTAL = 0.05
"""Under this total, the subtypes' errors are as large as the part that they would split."""

NO_GROUP = "(no value)"

ONLY_IMMUNE_TOTAL = "The immune cells cannot be split into subtypes reliably here."

_IGNORED_GREY = "#C4C9CE"

_EXPECTED = {
    "main": ("tumour", "epithelium", "fibroblast", "immune"),
    "immune": ("b", "cd4", "cd8", "nk", "monocytic", "neutrophil", "eosinophil"),
}
_EXPECTED["all"] = _EXPECTED["main"] + _EXPECTED["immune"]


@dataclass(frozen=True, kw_only=True, eq=False)
class View:
    """A composition under readable labels, in stacking order.

    Attributes:
        shares: samples × labels. NaN where a sample has no fit, or is in ``too_small``.
        lower, upper: 90% intervals, for the labels that stand for one estimated share.
        too_small: samples whose immune total is too small to split (immune view only).
        not_measured: the usual types that this panel lacks. They are unknown, not zero.
        unrecognised: columns of no known type. While there are any, they may be the ones that seem lacking.
        ignored: the labels that the method could not measure. They are grey.
        measure: what the figures are, for an axis title.
    """

    name: str
    shares: pd.DataFrame
    colours: dict[str, str]
    lower: pd.DataFrame
    upper: pd.DataFrame
    too_small: pd.Series
    not_measured: tuple[str, ...]
    unrecognised: tuple[str, ...]
    ignored: tuple[str, ...]
    measure: str


def views(source: Result | pd.DataFrame) -> list[str]:
    """The views that tell something about this result, the most useful first. Scores are never summed."""
    fractions, panel, unit = _unpack(source)
    if unit == "scores":
        return ["all"]
    nodes = places(fractions, panel)
    immune = len(immune_types(nodes, panel))
    if immune < 2 or immune == len(nodes):
        return ["all"]
    solid = any(node is None or node.main.key not in ("immune", "other") for node in nodes.values())
    if has_only_immune_total(source):
        return ["main", "all"] if solid else ["all"]
    return ["main", "immune", "all"] if solid else ["all", "immune"]


def has_only_immune_total(source: Result | pd.DataFrame) -> bool:
    """Whether the panel has immune subtypes, and none of them could be measured."""
    if not isinstance(source, Result) or not source.ignored_types:
        return False
    immune = immune_types(places(source.fractions, source.panel), source.panel)
    return len(immune) > 1 and set(immune) <= set(source.ignored_types)


def view(source: Result | pd.DataFrame, name: str | None = None, *, ignored: Collection[str] = ()) -> View:
    """One view of a result, or of a samples × cell types table. By default the most useful one.

    ``ignored`` names the columns of a table whose figures mean nothing; a result knows its own.
    """
    fractions, panel, unit = _unpack(source)
    name = choose(name, VIEWS, "view") if name else views(source)[0]
    if unit == "scores" and name != "all":
        raise InputError("Scores cannot be added up or turned into shares. Use the view 'all'.")
    nodes = places(fractions, panel)
    labels, colours = type_labels(fractions, panel), type_colours(fractions, panel)
    whole = "mRNA" if unit == "mrna" else "cells"
    too_small = pd.Series(False, index=fractions.index)
    shares, measure = fractions[list(nodes)], f"Share of all {'DNA' if is_of_dna(panel) else whole}"
    direct = [] if name == "immune" else list(nodes)
    ignored = set(source.ignored_types if isinstance(source, Result) else ignored)
    if name == "main":
        for node, members in _families(nodes).items():
            if len(members) > 1 or nodes[members[0]] != node:
                first = members[0]
                # A total means something if some of its parts do, or as what the other types leave over.
                if not ignored >= set(members) or (len(members) > 1 and ignored <= set(members)):
                    ignored = ignored - set(members)
                direct = [key for key in direct if key not in members or len(members) == 1]
                shares = shares.assign(**{first: fractions[members].sum(axis=1, skipna=False)})
                shares = shares.drop(columns=members[1:])
                hidden = labels[first].endswith("including any tumour")
                labels[first], colours[first] = EPITHELIUM_OR_TUMOUR if hidden else node.label, node.colour
    elif name == "immune":
        if not (immune := immune_types(nodes, panel)):
            raise InputError("This panel has no immune cell types. Use the view 'main' or 'all'.")
        total = fractions[immune].sum(axis=1, skipna=False)
        too_small = total < SMALLEST_IMMUNE_TOTAL
        shares, measure = fractions[immune].div(total.mask(too_small), axis=0), f"Share of immune {whole}"
    lower, upper = (
        fractions[[]] if bound is None else bound[direct].rename(columns=labels)
        for bound in ((source.lower, source.upper) if isinstance(source, Result) else (None, None))
    )
    unrecognised = tuple(key for key, node in nodes.items() if node is None)
    absent = [TREE[key] for key in _EXPECTED[name] if not _measured(TREE[key], nodes)]
    lacking = tuple(node.label for node in absent if not node.parent or node.main not in absent)
    return View(
        name=name,
        shares=shares.rename(columns=labels),
        colours={labels[key]: _IGNORED_GREY if key in ignored else colours[key] for key in shares},
        lower=lower,
        upper=upper,
        too_small=too_small,
        not_measured=() if unrecognised else lacking,
        unrecognised=unrecognised,
        ignored=tuple(labels[key] for key in shares if key in ignored),
        measure="Score" if unit == "scores" else measure,
    )


def is_of_dna(panel: Panel | None) -> bool:
    """Whether shares are of DNA and not of cells: betas weigh a real tumour cell by its many chromosomes."""
    if panel is None or panel.modality != "methylation" or panel.provenance.simulated:
        return False
    return bool(tumour_types(panel.cell_types, panel))


def types_with_own_values(result: Result) -> dict[str, str]:
    """The columns whose own values can be estimated in each sample, with their labels, tumour first."""
    from ..pipeline.cell_expression import has_cell_expression

    labels = type_labels(result.fractions, result.panel)
    if result.panel.modality == "methylation" and not result.simulated:  # of betas, only the tumour's
        return {name: labels[name] for name in tumour_types(labels, result.panel)}
    return labels if has_cell_expression(result) else {}


def sample_groups(result: Result, by: str | None) -> pd.Series:
    """Each sample's group as an ordered category; one group of all when there is no column."""
    return _categories(
        pd.Series("All samples", result.sheet.index) if by is None else column(result.sheet, by)
    )


def group_names(sheet: pd.DataFrame, by: str) -> list[str]:
    """The values of a sheet column in their order, as a filter names them."""
    return list(_categories(column(sheet, by)).cat.categories)


def group_means(result: Result, shown: View, by: str | None) -> pd.DataFrame:
    """Mean shares by group, with ``samples`` used and ``left out`` (unreliable, or too small to split)."""
    groups, shares = sample_groups(result, by).cat, shown.shares.to_numpy(float)
    counted = ~np.isnan(shares) & ~result.unreliable.to_numpy()[:, None]
    usable = counted.any(axis=1)

    def summed(values: np.ndarray) -> np.ndarray:
        return np.bincount(groups.codes.to_numpy(), values)

    table = {"samples": summed(usable).astype(int), "left out": summed(~usable).astype(int)}
    with np.errstate(invalid="ignore"):  # a group with no usable sample has no mean
        for name, own, known in zip(shown.shares, shares.T, counted.T, strict=True):
            table[name] = summed(np.where(known, own, 0)) / summed(known)
    return pd.DataFrame(table, groups.categories.rename(by or "group"))


def passing(sheet: pd.DataFrame, wanted: Mapping[str, Collection[str]]) -> pd.Index:
    """The samples whose value in each named column is one of those given."""
    kept = np.ones(len(sheet), bool)
    for name, values in wanted.items():
        groups = _categories(column(sheet, name)).cat
        names = groups.categories.to_list()
        codes = [names.index(choose(value, names, f"value of {name}")) for value in values]
        kept &= np.isin(groups.codes.to_numpy(), codes)
    if not kept.any():
        raise InputError("No sample passes the filter.")
    return sheet.index[kept]


def select(result: Result, wanted: Mapping[str, Collection[str]]) -> Result:
    """The result for the samples that pass a filter, which its name and notes then state."""
    if not wanted:
        return result
    kept = result.take(passing(result.sheet, wanted))
    rule = " and ".join(f"{name} is {' or '.join(values)}" for name, values in wanted.items())
    note = f"Filtered to {count(len(kept.sheet), 'sample')} of {len(result.sheet):,}, where {rule}."
    return replace(kept, name=f"{result.name}, where {rule}", notes=(*result.notes, note))


def select_samples(samples: Samples, wanted: Mapping[str, Collection[str]]) -> Samples:
    """The samples that pass a filter."""
    return samples.take(passing(samples.sheet, wanted)) if wanted else samples


def headline(result: Result, shown: View, by: str | None) -> str:
    """What the bars show, in a sentence or two. It describes; it tests nothing."""
    if result.unreliable.all():
        return "No sample gave a reliable result on this panel."
    if result.unit == "scores":
        return (
            "These are scores. They compare samples within one cell type, and are not shares of the sample."
        )
    table = group_means(result, shown, by)
    used, meaningful = table["samples"].to_numpy() > 0, [it for it in shown.shares if it not in shown.ignored]
    if not used.any():
        return "No sample holds enough immune cells to split them into subtypes."
    if not meaningful:
        return "None of these cell types can be measured reliably here."
    used &= table.index != NO_GROUP
    if used.sum() < 2:
        overall = shown.shares.loc[~result.unreliable, meaningful].mean()
        part, largest = "the immune part" if shown.name == "immune" else "a sample", overall.idxmax()
        return f"On average, the largest share of {part} is {in_sentence(largest)} ({overall.max():.0%})."
    means = {name: table[name].to_numpy()[used] for name in meaningful}
    # Of two complements, the first is named.
    name = max(means, key=lambda it: np.nan_to_num(np.ptp(means[it])).round(6))
    widest, groups, whole = means[name], table.index[used], shown.measure.removeprefix("Share of ")
    return (
        f"The groups lie furthest apart in {in_sentence(name)}: on average {widest.max():.0%} of {whole} "
        f"in “{groups[widest.argmax()]}” samples, "
        f"and {widest.min():.0%} in “{groups[widest.argmin()]}” samples."
    )


def caveats(result: Result, shown: View, *, means: bool = False) -> list[str]:
    """What a reader must know of the samples' bars, or of the groups' ``means``, that they do not show."""
    lines = []
    if number := int(result.unreliable.sum()):
        treated = "Left out" if means else "Marked ✕ and left out of group means"
        lines.append(f"{treated}: {count(number, 'unreliable sample')}.")
    if number := int((result.diagnostics["verdict"] == "check").sum()):
        lines.append(f"{'Included' if means else 'Marked ▼'}: {count(number, 'sample')} to check.")
    if number := int(shown.too_small.sum()):
        lines.append(
            f"{'Left out' if means else 'Grey'}: {count(number, 'sample')} with under "
            f"{SMALLEST_IMMUNE_TOTAL:.0%} immune cells, too few to split into subtypes."
        )
    totals = shown.shares.to_numpy(float).sum(axis=1)[~result.unreliable.to_numpy()]
    if result.unit != "scores" and (abs(totals - 1) > 0.015).any():
        span = " to ".join(dict.fromkeys(f"{total:.0%}" for total in (np.nanmin(totals), np.nanmax(totals))))
        lines.append(
            f"A sample's shares add up to {span}, as the method leaves their total free. "
            "A gap to 100% belongs to no cell type."
        )
    if shown.ignored:
        lines.append(f"In grey, as they cannot be measured reliably here: {', '.join(shown.ignored)}.")
    elif has_only_immune_total(result):
        lines.append(ONLY_IMMUNE_TOTAL)
    if shown.unrecognised and result.unit != "scores":
        lines.append(
            f"Not recognised as a known cell type, so in no total: {listing(shown.unrecognised, 8)}. "
            "Say what they stand for when importing the panel."
        )
    rest = [name for name in shown.shares if result.panel.place(name) == TREE["other"]]
    if shown.not_measured and rest:
        lines.append(f"Not told apart within {rest[0]}: {', '.join(shown.not_measured)}.")
    elif shown.not_measured:
        lines.append(
            f"Not measured by this panel, which is not the same as zero: {', '.join(shown.not_measured)}."
        )
    return lines


def _categories(values: pd.Series) -> pd.Series:
    codes, found = pd.factorize(values.to_numpy(object, na_value=NO_GROUP))
    order = levels(pd.Series(found[found != NO_GROUP])) + [NO_GROUP] * (NO_GROUP in found)
    places = pd.Index(order, dtype=object).get_indexer(found)
    return pd.Series(pd.Categorical.from_codes(places[codes], order), index=values.index)


def _unpack(source: Result | pd.DataFrame) -> tuple[pd.DataFrame, Panel | None, str]:
    if isinstance(source, Result):
        return source.fractions, source.panel, source.unit
    return source, None, "cells"


def _families(nodes: dict[str, CellType | None]) -> dict[CellType, list[str]]:
    families: dict[CellType, list[str]] = {}
    for name, node in nodes.items():
        if node:
            families.setdefault(node.main, []).append(name)
    return families


def _measured(wanted: CellType, nodes: dict[str, CellType | None]) -> bool:
    """Whether a column is this type, one of its subtypes, or a broader immune class that holds it."""
    return any(
        node and (node.within(wanted.key) or (wanted.within(node.key) and node.parent))
        for node in nodes.values()
    )
