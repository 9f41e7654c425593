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


def describe_threshold(
    sweep: pd.DataFrame, protocol: str, cell_type: str, *, exact: bool, least: float = MEASURABLE
) -> str:
    """At which immune fractions one type is measurable. More immune cells help some types and hurt others."""
    if (protocol, cell_type) not in sweep.index.droplevel("immune_cap"):
        return f"{cell_type}: {protocol} does not report this type on its own."
    rows = sweep.xs((protocol, cell_type), level=["protocol", "cell_type"]).sort_index()
    if rows["missing"].all():
        return f"{cell_type}: never measurable, because the panel of {protocol} lacks this type."
    if exact and (rows["mean_true"] - rows["mean_immune"]).abs().max() < 1e-9:
        return f"{cell_type}: an exact immune fraction fixes its share. Use a cap that is an upper bound."
    bound, spearman = "immune fraction" if exact else "immune cap", rows["spearman"].fillna(0)
    reached = spearman.round(2) >= round(least, 2)
    if not reached.any():
        return (
            f"{cell_type}: not measurable at any {bound} tried. Spearman is at best {spearman.max():.2f}, "
            f"at {percent(spearman.idxmax())}, and {least:g} is needed."
        )
    stretches = [part.index for _, part in reached[reached].groupby((~reached).cumsum())]
    when = " and ".join(_describe_stretch(caps, rows.index, bound) for caps in stretches)
    weakest = spearman[reached].idxmin()
    at = rows.loc[weakest]
    mean = "" if exact else f"immune cells average {percent(at['mean_immune'])} of a sample and "
    return (
        f"{cell_type}: measurable {when}. At {percent(weakest)}, {mean}this type averages "
        f"{percent(at['mean_true'])}; its Spearman correlation with the truth is {at['spearman']:.2f}."
    )


def _describe_stretch(caps: pd.Index, tried: pd.Index, bound: str) -> str:
    low, high = percent(caps[0]), percent(caps[-1])
    if len(caps) == len(tried):
        return f"at every {bound} tried, {low} to {high}"
    if caps[-1] == tried[-1]:
        return f"from an {bound} of {low}"
    if caps[0] == tried[0]:
        return f"up to an {bound} of {high}"
    return f"at an {bound} of {low}" + (f" to {high}" if len(caps) > 1 else "")


def summarise_limits(limits: pd.DataFrame, truth: pd.DataFrame) -> str:
    """Which types are under their detection limit in most of a scenario's mixtures."""
    limit = limits["detection_limit"].dropna()
    if rare := list(limit.index[truth[limit.index].median() < limit]):
        return f"In most of these mixtures, these types are under their detection limit: {listing(rare, 12)}."
    return "Each estimated type is above its detection limit in most of these mixtures."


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
