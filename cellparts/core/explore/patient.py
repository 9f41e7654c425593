"""One sample against its group."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..model import Result
from ..model.labels import in_sentence, type_labels
from ..model.messages import choose, listing
from ..model.tree import TREE
from ..sheet.columns import as_numbers
from ..sheet.patients import patient_column
from .composition import ONLY_IMMUNE_TOTAL, has_only_immune_total, sample_groups, view, views

IMMUNE_TOTAL = "All immune cells"

_FEWEST_PEERS = 4
_TRACE, _DOUBTFUL = 0.01, 0.05  # tumour shares, for methods that give no detection limit


@dataclass(frozen=True, kw_only=True, eq=False)
class Patient:
    """One sample's figures, and their meaning in words.

    Attributes:
        table: by type, the ``estimate`` with ``lower``, ``upper`` and ``detection limit`` where the
            method has them; the quartiles of the reliable others in its group; and its ``place``.
        readable: the same, as text for people, without the types that could not be measured.
    """

    sample: str
    group: str
    peers: int
    verdict: str
    reason: str
    findings: tuple[str, ...]
    table: pd.DataFrame
    readable: pd.DataFrame


def patient(result: Result, sample: str, by: str | None = None) -> Patient:
    """Describe one sample, beside the other reliable samples that share its value in column ``by``."""
    sample = choose(sample, result.fractions.index, "sample")
    groups = sample_groups(result, by)
    labels = type_labels(result.fractions, result.panel)
    fractions = result.fractions
    if views(result)[0] == "main":
        main, immune = view(result, "main"), TREE["immune"].label
        if immune not in main.ignored:
            fractions = fractions.assign(**{IMMUNE_TOTAL: main.shares[immune]})
            labels[IMMUNE_TOTAL] = IMMUNE_TOTAL
    others = fractions[(groups == groups[sample]) & ~result.unreliable].drop(sample, errors="ignore")
    own = {
        "estimate": fractions,
        "lower": result.lower,
        "upper": result.upper,
        "detection limit": result.detection_limit,
    }
    table = pd.DataFrame({name: frame.loc[sample] for name, frame in own.items() if frame is not None})
    if len(others) >= _FEWEST_PEERS:
        for name, quantile in (
            ("group low quartile", 0.25),
            ("group median", 0.5),
            ("group high quartile", 0.75),
        ):
            table[name] = others.quantile(quantile)
        table["place"] = (others.lt(table["estimate"]).mean() + others.le(table["estimate"]).mean()) / 2
    table = table.loc[list(labels)].rename(index=labels).rename_axis("cell type")
    ignored = [labels[name] for name in result.ignored_types]
    table.loc[ignored] = np.nan
    verdict, reason = result.diagnostics.loc[sample, ["verdict", "reason"]]
    return Patient(
        sample=sample,
        group=str(groups[sample]),
        peers=len(others),
        verdict=verdict,
        reason=reason,
        findings=_findings(result, sample, table),
        table=table.assign(verdict=verdict),
        readable=_readable(result, table.drop(ignored), verdict == "unreliable"),
    )


def sample_titles(result: Result, by: str | None) -> dict[str, str]:
    """What to find each sample by: its name, the sheet's other identifiers, its group, and any doubt."""
    sheet = result.sheet
    ids = [
        name for name in sheet if sheet[name].nunique() > len(sheet) / 2 and as_numbers(sheet[name]) is None
    ]
    columns = dict.fromkeys(filter(None, [patient_column(sheet), *ids[:2], by]))
    doubts = result.diagnostics["verdict"].where(lambda verdict: verdict != "ok")
    rows = pd.concat([sheet[list(columns)], doubts], axis=1).itertuples(name=None)
    return {row[0]: _title(*row) for row in rows}


def _title(sample: str, *details: object) -> str:
    """A detail that the name begins with, as a barcode does with its patient, is not said twice."""
    new = [part for part in details if isinstance(part, str) and not sample.startswith(f"{part}-")]
    return " · ".join(dict.fromkeys([sample, *new]))


def undetected(table: pd.DataFrame) -> pd.Series:
    """The types whose estimate cannot be told from zero."""
    return (table["estimate"] <= 0) | (table["estimate"] < table.get("detection limit", 0))


def _findings(result: Result, sample: str, table: pd.DataFrame) -> tuple[str, ...]:
    if result.unreliable[sample]:
        return ("These figures should not be used.",)
    if result.unit == "scores":
        return ("These are scores: compare this sample with its group, not one cell type with another.",)
    shown = view(result.take([sample]), views(result)[0])
    ignored = [type_labels(result.fractions, result.panel)[name] for name in result.ignored_types]
    shares = shown.shares.iloc[0].drop(list(shown.ignored)).dropna()
    tumour = shares.get(TREE["tumour"].label)
    hidden = table.index[undetected(table)]
    largest = shares.drop(hidden, errors="ignore").nlargest(4)
    parts = [f"{share:.0%} {in_sentence(name)}" for name, share in largest.items() if share >= _TRACE]
    findings = [f"Estimated make-up: {', '.join(parts)}."] if parts else []
    if has_only_immune_total(result) and not shown.ignored:
        findings.append(ONLY_IMMUNE_TOTAL)
    elif ignored:
        findings.append(f"{listing(ignored, 12)} cannot be measured reliably here, so no figure is given.")
    if tumour is None:
        findings.append("No figure here is named as tumour, so this result says nothing about cancer.")
    elif tumour < _TRACE or TREE["tumour"].label in hidden:
        findings.append("Tumour is below detection. That does not exclude cancer: some cancers read zero.")
    elif tumour < _DOUBTFUL and result.detection_limit is None:
        findings.append(
            "A tumour share this small is also seen in normal tissue, so it does not show cancer."
        )
    return tuple(findings)


def _readable(result: Result, table: pd.DataFrame, unreliable: bool) -> pd.DataFrame:
    def figure(value: float) -> str:
        return "–" if np.isnan(value) else f"{value:.3g}" if result.unit == "scores" else f"{value:.1%}"

    hidden = undetected(table) & (result.unit != "scores")
    estimates = table["estimate"].map(figure).mask(hidden, "below detection")
    readable = pd.DataFrame({"Estimate": estimates + (" (unreliable)" if unreliable else "")})
    if "lower" in table:
        interval = table["lower"].map(figure) + " to " + table["upper"].map(figure)
        readable["90% interval"] = interval.mask(table["lower"].isna(), "–")
    if "detection limit" in table:
        readable["Detection limit"] = table["detection limit"].map(figure)
    if "place" in table:
        readable["Group median"] = table["group median"].map(figure)
        places = {
            "among the lowest": table["place"] <= 0.1,
            "among the highest": table["place"] > 0.9,
            "below most": table["estimate"] < table["group low quartile"],  # as the chart draws it
            "above most": table["estimate"] > table["group high quartile"],
        }
        place = pd.Series(np.select(list(places.values()), list(places), "typical"), table.index)
        readable["Place in group"] = place.mask(hidden | table["estimate"].isna() | unreliable, "–")
    for name in view(result, "all").not_measured:
        readable.loc[name] = ["not measured", *["–"] * (readable.shape[1] - 1)]
    return readable.rename_axis("Cell type")
