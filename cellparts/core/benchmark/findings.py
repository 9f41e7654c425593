"""What a benchmark shows, in plain words."""

import math

import pandas as pd

from ..model.messages import listing
from .immune_cap import Benchmark
from .scenario import Scenario

MEASURABLE = 0.8
"""The Spearman correlation with the truth from which a type counts as measurable, to two decimals."""


def percent(share: float) -> str:
    """A share to the precision that its size deserves: 25%, 3.6%, 4%."""
    return f"{round(100 * share, 1 if share < 0.1 else 0):g}%"


def describe_scenario(scenario: Scenario) -> str:
    """The cap and each setting that is not at its default, for a label."""
    words = {
        "concentration": "concentration {:g}",
        "mixtures": "{:,} mixtures",
        "repeats": "{} repeats",
        "noise": "noise {:g}",
        "missing_probes": "{:.0%} of probes missing",
        "missing_type": "panel lacks {}",
        "without": "no {}",
        "overlap": "in-sample",
        "seed": "seed {}",
    }
    changes = {
        name: listing(value) if isinstance(value, tuple) else value
        for name, value in scenario.changes.items()
    }
    return ", ".join(
        [_cap(scenario), *(form.format(changes[name]) for name, form in words.items() if name in changes)]
    )


def headline(result: Benchmark, protocol: str) -> str:
    """Which types one protocol can measure in this scenario."""
    found = result.scores[protocol]
    table = found.by_type.loc[[name for name in found.judged if found.truth[name].nunique() > 1]]
    if table.empty:
        return "No type's share varies among these mixtures, so there is no correlation to report."
    good, missing = table["spearman"].round(2) >= MEASURABLE, table["missing"]
    poor = table["spearman"][~good & ~missing].sort_values(ascending=False)
    sentences = [
        f"With {_cap(result.scenario)}, {protocol} tracks the truth "
        f"for {good.sum()} of {len(table)} cell types."
    ]
    if len(poor):
        named = [name if math.isnan(rho) else f"{name} ({rho:.2f})" for name, rho in poor.items()]
        sentences.append(f"Spearman is under {MEASURABLE} for {listing(named, 7)}.")
    elif good.any():
        sentences.append(f"The lowest Spearman correlation is {table['spearman'].min():.2f}.")
    if missing.any():
        sentences.append(f"Its panel lacks {listing(table.index[missing])}.")
    return " ".join(sentences)


def measurable_from(sweep: pd.DataFrame, least: float = MEASURABLE) -> pd.Series:
    """By protocol and type, the lowest cap from which Spearman stays at ``least`` or more, or NaN."""
    reached = (
        (sweep["spearman"].round(2) >= round(least, 2))
        .unstack("immune_cap", fill_value=False)
        .sort_index(axis=1)
    )
    stays = reached.iloc[:, ::-1].cummin(axis=1).iloc[:, ::-1]
    order = sweep.index.droplevel("immune_cap").unique()
    return stays.idxmax(axis=1).where(stays.any(axis=1)).reindex(order).rename("measurable_from_cap")


def describe_threshold(
    sweep: pd.DataFrame, protocol: str, cell_type: str, *, exact: bool, least: float = MEASURABLE
) -> str:
    """At what immune fraction one type becomes measurable."""
    caps = measurable_from(sweep, least)
    if (protocol, cell_type) not in caps.index:
        return f"{cell_type}: {protocol} does not report this type on its own."
    rows = sweep.xs((protocol, cell_type), level=["protocol", "cell_type"])
    cap, lowest, highest = caps[protocol, cell_type], rows.index.min(), rows.index.max()
    if rows["missing"].all():
        return f"{cell_type}: never measurable, because the panel of {protocol} lacks this type."
    if exact and (rows["mean_true"] - rows["mean_immune"]).abs().max() < 1e-9:
        return f"{cell_type}: an exact immune fraction fixes its share. Use a cap that is an upper bound."
    if math.isnan(cap):
        return (
            f"{cell_type}: not measurable even with {percent(highest)} immune cells, where Spearman is "
            f"{rows['spearman'][highest]:.2f} and {least:g} is needed."
        )
    at = rows.loc[cap]
    bound = "an immune fraction" if exact else "an immune cap"
    when = (
        f"already at {bound} of {percent(cap)}, the lowest tried"
        if cap == lowest
        else f"from {bound} of {percent(cap)}"
    )
    mean = "" if exact else f"immune cells average {percent(at['mean_immune'])} of a sample and "
    return (
        f"{cell_type}: measurable {when}. At that point {mean}this type averages {percent(at['mean_true'])}; "
        f"its Spearman correlation with the truth is {at['spearman']:.2f}."
    )


def summarise_limits(limits: pd.DataFrame, truth: pd.DataFrame) -> str:
    """Which types are under their detection limit in most of a scenario's mixtures."""
    limit = limits["detection_limit"].dropna()
    if rare := list(limit.index[truth[limit.index].median() < limit]):
        return f"Read singly, most of these samples hold too little to be sure of {listing(rare, 8)}."
    return "Read singly, most of these samples hold enough of each estimated type for it to be detected."


def describe_limit(cell_type: str, limits: pd.Series) -> str:
    """One row of ``Benchmark.limits``."""
    limit = limits["detection_limit"]
    if math.isnan(limit):
        return f"{cell_type}: no detection limit, because this protocol does not report the type on its own."
    seen = (
        "not reliably detected at any share that was tried"
        if math.isinf(limit)
        else f"detected in 19 of 20 samples once the type makes up {percent(limit)} of all cells"
    )
    if math.isnan(limits["spillover"]):
        return f"{cell_type}: {seen}."
    return (
        f"{cell_type}: {seen}. A sample with none reads {percent(limits['background'])} on average, "
        f"and a pure one loses {percent(limits['spillover'])} to other types."
    )


def _cap(scenario: Scenario) -> str:
    if scenario.immune_cap is None:
        return "no immune cap"
    return f"{'exactly' if scenario.exact else 'at most'} {percent(scenario.immune_cap)} immune cells"
