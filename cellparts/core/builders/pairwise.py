"""Markers for each pair of cell types, as in MethylCIBERSORT (Chakravarthy et al. 2018)."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from ..model import Array, InputError, Progress, silent
from ..model.messages import listing
from ..parallel import in_parallel
from .contrasts import Contrasts, Differences, top_positions
from .profiles import Moments, Profiles, Rows
from .recipe import BuildSettings

RELAXED = 0.25
"""Types that do not differ by this share of the usual difference count as the same."""


@dataclass(frozen=True, eq=False)
class Markers:
    """The chosen features, as positions in the reference, and what the user should know about them."""

    rows: Rows
    notes: tuple[str, ...] = ()


def pairwise_markers(
    profiles: Profiles, moments: Moments, settings: BuildSettings, progress: Progress = silent
) -> Markers:
    """The union, over pairs, of the significant features with the largest t whose medians differ enough."""
    contrasts, types = Contrasts(moments, trend=settings.modality == "rna"), moments.types
    members = [profiles.of(name) for name in types]
    order = list(range(len(types)))
    if settings.ranking == "signed":
        order.sort(key=lambda k: (types[k].casefold(), types[k]))
    pairs = list(combinations(order, 2))
    stated = settings.min_difference if isinstance(settings.min_difference, float) else None
    usual = settings.usual_difference

    def passing(pair: tuple[int, int], found: Differences, least: float) -> Rows:
        scores = found.t if settings.ranking == "signed" else np.abs(found.t)
        kept: list[int] = []
        start, stop = 0, 2 * settings.per_pair
        while start < len(scores) and len(kept) < settings.per_pair:
            batch = top_positions(scores, stop)[start:]
            where = found.where[batch]
            # A median lies within one standard deviation of its mean, so most need not be worked out.
            slack = sum(np.sqrt(moments.squares[k, where] / moments.size[k, where]) for k in pair)
            rows = moments.rows[where[np.abs(found.difference[batch]) + slack + 1e-9 > least]]
            first, second = (median(profiles.read_for_tests(members[k], rows)) for k in pair)
            kept += rows[np.abs(first - second) > least].tolist()
            start, stop = stop, 4 * stop
        return np.array(kept[: settings.per_pair], dtype=np.intp)

    def select(pair: tuple[int, int]) -> tuple[Rows, bool]:
        found = contrasts.between(*pair, settings.fdr, RELAXED * usual)
        if found is None:
            return moments.rows[:0], False
        rows = passing(pair, found, usual if stated is None else stated)
        return (rows, True) if len(rows) else (passing(pair, found, RELAXED * usual), False)

    chosen = list(in_parallel(select, pairs, progress, "Comparing pairs of types", local=True))
    names = [f"{types[first]} and {types[second]}" for first, second in pairs]
    _refuse_alike([name for name, (rows, _) in zip(names, chosen, strict=True) if not len(rows)], settings)
    weak = [name for name, (_, strong) in zip(names, chosen, strict=True) if not strong]
    if weak and stated is not None:
        raise InputError(
            f"No {settings.feature} passes the threshold between {listing(weak)}: a difference over "
            f"{stated:g} at a false discovery rate of {settings.fdr:g}. Lower the minimum difference."
        )
    note = (
        f"No {settings.feature} differs by {usual:g} between {listing(weak)}, so differences over "
        f"{RELAXED * usual:g} were used there. Trust their sum more than their split."
    )
    return Markers(np.unique(np.concatenate([rows for rows, _ in chosen])), (note,) if weak else ())


def require_distinct(moments: Moments, settings: BuildSettings) -> None:
    """Refuse two types between which no feature differs."""
    contrasts, types = Contrasts(moments, trend=settings.modality == "rna"), moments.types
    least, alike = RELAXED * settings.usual_difference, []
    for first, second in combinations(range(len(types)), 2):
        if contrasts.between(first, second, settings.fdr, least) is None:
            alike.append(f"{types[first]} and {types[second]}")
    _refuse_alike(alike, settings)


def median(block: Array) -> Array:
    """Of each column, skipping gaps; NumPy's ``nanmedian`` took six times as long on short columns."""
    ordered, size = np.sort(block, axis=0), (~np.isnan(block)).sum(axis=0)
    columns = np.arange(block.shape[1])
    return (ordered[(size - 1) // 2, columns] + ordered[size // 2, columns]) / 2


def _refuse_alike(pairs: list[str], settings: BuildSettings) -> None:
    if pairs:
        raise InputError(
            f"These cell types are indistinguishable: {listing(pairs)}. No {settings.feature} differs "
            f"between them at a false discovery rate of {settings.fdr:g}. Give them one label, leave one "
            "out, or add profiles."
        )
