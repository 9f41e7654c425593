"""Do several protocols agree on one cohort?"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from ..explore.composition import view
from ..model import InputError, Result
from ..model.labels import EPITHELIUM_OR_TUMOUR, in_sentence, places
from ..model.messages import count, listing
from ..model.tree import TREE, CellType
from ..stats.metrics import pearson

_TUMOUR = TREE["tumour"].label


@dataclass(frozen=True, kw_only=True, eq=False)
class Agreement:
    """Protocols side by side, on the samples that all of them find reliable.

    Attributes:
        shares: (protocol, sample) × cell types, summed to a level that all protocols share.
            NaN where a protocol does not measure the type.
        protocols: each one's ``panel`` and ``method``.
        verdicts: samples × protocols: "ok" or "check".
        by_type: over all pairs of protocols, the mean ``correlation`` and mean absolute ``difference``.
        tumour_source: for each pair with and without a tumour column, the mean ``tumour`` share, and
            how much more of each main type the other protocol reports in its place.
    """

    shares: pd.DataFrame
    protocols: pd.DataFrame
    verdicts: pd.DataFrame
    by_type: pd.DataFrame
    tumour_source: pd.DataFrame
    findings: tuple[str, ...]
    simulated: bool

    @property
    def means(self) -> pd.DataFrame:
        """Mean composition by protocol."""
        return self.shares.groupby("protocol", sort=False).mean()

    @property
    def free_totals(self) -> pd.Series:
        """The mean total of each protocol whose shares do not add up to 100%."""
        totals = self.means.sum(axis=1)
        return totals[(totals - 1).abs() > 0.005]

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table to write out, with the samples that are marked to check."""
        return {
            "Means": self.means.assign(**{"to check": self.verdicts.eq("check").sum()}),
            "Agreement": self.by_type,
            "Tumour": self.tumour_source,
            "All": self.shares.assign(verdict=self.verdicts.T.stack()),
        }

    @property
    def points(self) -> pd.DataFrame:
        """``shares`` as results are clustered: one epithelium column, and 0 for a type that is lacking."""
        merged = self.shares.rename(columns={EPITHELIUM_OR_TUMOUR: TREE["epithelium"].label})
        return merged.T.groupby(level=0).sum().T

    def describe_clusters(self) -> str:
        """Whether results lie closest to those of the same patient, or of the same protocol."""
        from scipy.spatial import KDTree

        points = self.points
        nearest = KDTree(points).query(points, k=2)[1]
        other = np.where(nearest[:, 0] == np.arange(len(points)), nearest[:, 1], nearest[:, 0])
        protocol, patient = (float(np.mean(codes == codes[other])) for codes in points.index.codes)
        return (
            f"Results cluster mainly by {'patient' if patient >= protocol else 'protocol'}: the closest "
            f"other result is the same patient's for {patient:.0%} of them, and the same protocol's for "
            f"{protocol:.0%}."
        )

    def __repr__(self) -> str:
        return "\n".join([*self.findings, str(self.by_type.round(3))])


def compare(results: Mapping[str, Result]) -> Agreement:
    """Compare results for the same samples, given by protocol name."""
    if len(results) < 2:
        raise InputError("Choose at least two protocols to compare.")
    if scores := [name for name, result in results.items() if result.unit == "scores"]:
        raise InputError(f"{listing(scores)} gives scores, which cannot be set beside shares. Leave it out.")
    reliable = pd.DataFrame({name: ~result.unreliable for name, result in results.items()}).eq(True)
    unfit = [name for name in results if not reliable[name].any()]
    reliable = reliable.drop(columns=unfit)
    if reliable.shape[1] < 2:
        raise InputError(f"No sample is reliable under {listing(unfit)}, which leaves too few protocols.")
    samples = reliable.index[reliable.all(axis=1)]
    if samples.empty:
        raise InputError(f"No sample is reliable under every protocol. Leave out {reliable.sum().idxmin()}.")
    used = {name: results[name].take(samples) for name in reliable}
    levels = {node for result in used.values() for node in places(result.fractions, result.panel).values()}
    shares = pd.concat(
        {name: _summed_to(levels, result) for name, result in used.items()}, names=["protocol", "sample"]
    )
    shares = shares[list(places(shares.columns))]
    by_type = _by_type(shares)
    tumour_source = _tumour_source(used)

    findings = []
    if len(by_type):
        points = 100 * by_type["difference"]
        worst = points.idxmax()
        findings.append(
            f"Any two protocols differ by {points.mean():.1f} percentage points "
            f"on average, and most for {in_sentence(worst)} ({points[worst]:.1f} points)."
        )
    if len(tumour_source) and (moved := tumour_source.mean())["tumour"] >= 0.01:
        target = moved.drop("tumour").idxmax()
        findings.append(
            f"Without a tumour column, the {moved['tumour']:.0%} of tumour is booked mostly as "
            f"{in_sentence(target)} ({100 * moved[target]:+.0f} points)."
        )
    if unfit:
        findings.append(f"Not compared, as no sample is reliable under it: {listing(unfit)}.")
    if left := len(reliable) - len(samples):
        findings.append(f"Left out: {count(left, 'sample')} that some protocol finds unreliable.")
    verdicts = pd.DataFrame({name: result.diagnostics["verdict"] for name, result in used.items()})
    doubted = verdicts.eq("check").sum()
    if doubted.any() and doubted.nunique() == 1:
        findings.append(f"Each protocol marks {count(int(doubted.iloc[0]), 'sample')} to check.")
    elif marked := [f"{n} under {name}" for name, n in doubted.items() if n]:
        findings.append(f"Samples that are marked to check: {listing(marked, 8)}.")
    if len({result.unit for result in used.values()}) > 1:
        findings.append("Some of these are shares of cells and some of mRNA, which differ by cell size.")
    return Agreement(
        shares=shares,
        protocols=pd.DataFrame(
            [(result.panel.name, result.method) for result in used.values()], list(used), ["panel", "method"]
        ),
        verdicts=verdicts,
        by_type=by_type,
        tumour_source=tumour_source,
        findings=tuple(findings),
        simulated=any(result.simulated for result in used.values()),
    )


def _summed_to(levels: set[CellType | None], result: Result) -> pd.DataFrame:
    """Sum each column into its broadest ancestor that any protocol reports as such."""
    nodes = places(result.fractions, result.panel)
    parts: dict[str, list[str]] = {}
    for column, node in nodes.items():
        label = column if node is None else next(step for step in node.lineage if step in levels).label
        hidden = label == TREE["epithelium"].label and TREE["tumour"] not in nodes.values()
        parts.setdefault(EPITHELIUM_OR_TUMOUR if hidden else label, []).append(column)
    return pd.DataFrame(
        {label: result.fractions[part].sum(axis=1, skipna=False) for label, part in parts.items()}
    )


def _by_type(shares: pd.DataFrame) -> pd.DataFrame:
    rows = {}
    for name in shares:
        wide = shares[name].unstack("protocol").dropna(axis=1, how="all")
        pairs = [
            (pearson(wide[a], wide[b]), (wide[a] - wide[b]).abs().mean()) for a, b in combinations(wide, 2)
        ]
        if pairs:
            rows[name] = [wide.shape[1], np.nanmean(wide), *pd.DataFrame(pairs).mean()]
    columns = ["protocols", "mean share", "correlation", "difference"]
    return pd.DataFrame.from_dict(rows, orient="index", columns=columns).rename_axis("cell type")


def _tumour_source(results: Mapping[str, Result]) -> pd.DataFrame:
    mains = {
        name: view(result, "main").shares.mean().rename({EPITHELIUM_OR_TUMOUR: TREE["epithelium"].label})
        for name, result in results.items()
    }
    rows = {
        (aware, blind): {"tumour": means[_TUMOUR], **others.sub(means.drop(_TUMOUR), fill_value=0)}
        for aware, means in mains.items()
        for blind, others in mains.items()
        if _TUMOUR in means and _TUMOUR not in others
    }
    pairs = pd.MultiIndex.from_tuples(list(rows), names=["with tumour", "without"])
    return pd.DataFrame(list(rows.values()), pairs)
