"""A group comparison in plain sentences, which always say which way a difference goes."""

from collections.abc import Iterable

import pandas as pd

from ..model.labels import in_sentence
from ..model.messages import count
from ..stats.multiple import LEVEL
from .comparison import Comparison
from .outcomes import Outcomes

SPEARMAN = "Spearman correlation"


def finding(
    table: pd.DataFrame, overall: pd.DataFrame | None, comparison: Comparison, shares: Outcomes
) -> str:
    """The whole comparison in one sentence."""
    if overall is not None:
        differing = (overall["q"] < LEVEL) | overall["cell_type"].isin(table["cell_type"][table["q"] < LEVEL])
        groups = f"the {len(comparison.groups)} groups"
        if not differing.any():
            sentence = f"no cell type differs clearly between {groups}"
        else:
            sentence = f"{groups} differ in {joined(map(in_sentence, overall['cell_type'][differing]))}"
    else:
        sentence = _difference_in_words(table, comparison, shares)
    return _with_conditions(sentence, comparison, shares)


def by_group(table: pd.DataFrame, comparison: Comparison, shares: Outcomes) -> tuple[str, ...]:
    """A sentence for each group against the reference."""
    parts = table.groupby("group", sort=False)
    return tuple(
        _with_conditions(_difference_in_words(rows, comparison, shares), comparison, shares)
        for _, rows in parts
    )


def by_type(row: pd.Series, comparison: Comparison, shares: Outcomes) -> str:
    """One row of the table as a sentence, with its figures."""
    if pd.isna(row["p"]):
        return f"{row['cell_type']}: not tested, as it does not vary."
    numbers = row[["effect", "low", "high"]]
    points = " percentage points" * (shares.scale == "share")
    effect, low, high = (shares.amount(number, change=True) for number in numbers)
    if row["test"] == SPEARMAN:
        effect, low, high = (f"{number:+.2f}".replace("-", "−") for number in numbers)
        size = f"rank correlation {effect}"
    elif comparison.groups:
        medians = f"{shares.amount(row['median'])} against {shares.amount(row['median_reference'])}"
        difference = (
            "difference of means" if row["test"].endswith("difference of means") else "estimated difference"
        )
        size = f"median {medians}; {difference} {effect}{points}"
    else:
        size = f"{effect}{points} per unit"
    if row["q"] >= LEVEL:
        verdict = "no clear difference" if comparison.groups else "no clear trend"
    elif comparison.groups:
        verdict = f"{'higher' if row['effect'] > 0 else 'lower'} in {comparison.named(row['group'])}"
    else:
        verdict = f"{'rises' if row['effect'] > 0 else 'falls'} with {comparison.column}"
    return f"{row['cell_type']}: {verdict} ({size}, 95% interval {low} to {high}; {q_words(row['q'])})."


def q_words(q: float, letter: str = "q") -> str:
    """ "q = 0.012", or "q < 0.001"."""
    return f"{letter} < 0.001" if q < 0.001 else f"{letter} = {q:.{3 if q < 0.1 else 2}f}"


def joined(words: Iterable[str]) -> str:
    """ "a, b and c"."""
    *most, last = words
    return f"{', '.join(most)} and {last}" if most else last


def _difference_in_words(rows: pd.DataFrame, comparison: Comparison, shares: Outcomes) -> str:
    found = [row for _, row in rows[rows["q"] < LEVEL].iterrows()]
    sides = {
        side: joined(names)
        for side, rising in (("higher", True), ("lower", False))
        if (names := [in_sentence(row["cell_type"]) for row in found if (row["effect"] > 0) == rising])
    }
    changes = ", and ".join(f"a {side} {shares.noun} {names}" for side, names in sides.items())
    noun = shares.noun.rpartition(" ")[0]
    first = rows.iloc[0]
    if not comparison.groups:
        if not changes:
            return f"no cell type clearly follows {comparison.column} in these {count(first['n'], 'patient')}"
        return f"samples with higher {comparison.column} have {changes}"
    group, reference = comparison.named(first["group"]), comparison.named(first["reference"])
    if not changes:
        sizes = f"{first['n']:,} against {first['n_reference']:,}"
        return f"no cell type's {noun} differs clearly between {group} and {reference} samples ({sizes})"
    return f"compared with {reference} samples, {group} samples have {changes}"


def _with_conditions(sentence: str, comparison: Comparison, shares: Outcomes) -> str:
    opening = ["among immune cells"] * (shares.view == "immune")
    if len(comparison.covariates.columns):
        opening.append(f"allowing for {joined(comparison.covariates.columns)}")
    first, space, rest = ", ".join([*opening, sentence]).partition(" ")
    return f"{first.capitalize() if first.isalpha() and first.islower() else first}{space}{rest}."
