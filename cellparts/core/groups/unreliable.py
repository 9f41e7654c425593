"""Whether leaving out unreliable samples shapes a finding, and the sentence that says so."""

from collections.abc import Callable, Mapping
from typing import TypeVar

import pandas as pd

from ..io.fractions import UNRELIABLE_REASONS
from ..model import InputError
from ..model.messages import count
from .sentences import joined

_UNEVEN = 0.1
"""Groups lost samples unevenly if the shares that they lost are this far apart."""
_Analysis = TypeVar("_Analysis")


def rerun_with_unreliable(left_out: Mapping[str, str], run: Callable[[], _Analysis]) -> _Analysis | None:
    """The analysis with its unreliable samples; None if it left none out, or cannot be made with them."""
    if not any(reason in UNRELIABLE_REASONS for reason in left_out.values()):
        return None
    try:
        return run()
    except InputError:
        return None


def both_results(left_out: Mapping[str, str], groups: pd.Series, changed: bool, other_finding: str) -> str:
    """What follows a finding if exclusions differ between its groups or change it; otherwise empty.

    Args:
        groups: the group of each sample of the analysis that keeps the unreliable ones.
        changed: whether that analysis finds something else, which ``other_finding`` puts in words.
    """
    lost = groups.index.to_series().map(left_out).isin(UNRELIABLE_REASONS)
    tally = lost.groupby(groups, sort=False).agg(["sum", "size", "mean"])
    uneven = tally["mean"].max() - tally["mean"].min() >= _UNEVEN
    if not lost.any() or not (uneven or changed):
        return ""
    if uneven:
        losses = joined(
            f"{row['sum']:,.0f} of {row['size']:,.0f} in {name}" for name, row in tally.iterrows()
        )
        opening = f"Unreliable samples were left out unevenly: {losses}."
    else:
        opening = f"This leaves out {count(int(lost.sum()), 'unreliable sample')}."
    outcome = "changes" if changed else "holds"
    return f" {opening} With them, the finding {outcome}: {other_finding}"
