"""``python -m benchmarks.intervals``: how often COVE's 90% intervals hold the truth, and how wide they are.

The constants were chosen on the lines marked "tuning". Excess is the width over what 90% coverage needed.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

import cellparts
from cellparts import Reference, Result
from cellparts.core.scoring.accuracy import align
from cellparts.core.scoring.overall import tumour_type
from cellparts.core.simulate.compositions import compositions

from .data import cohort, data_table
from .harness import markdown
from .real_samples import patients, scoreboard_trials
from .scoreboard.protocols import panel_for
from .scoreboard.sets import MIXTURES, Trial, mixed

Row = dict[str, object]

# Purified cells of one kind stand in for those of a related kind, as another organ's reference would.
_STAND_INS = (
    ("tuning", "fibroblasts", "msc", "endothelial_cells"),
    ("tuning", "msc", "fibroblasts", "endothelial_cells"),
    ("reporting", "epithelial_cells", "hepatocytes", "fibroblasts"),
    ("reporting", "hepatocytes", "epithelial_cells", "fibroblasts"),
)


def _beside_the_truth(result: Result, truth: pd.DataFrame, *, partial: bool) -> np.ndarray:
    """Rows: the error, and the interval's reach below and above. Subtypes' reaches add as variances do."""
    assert result.lower is not None and result.upper is not None
    tables = result.fractions, (result.fractions - result.lower) ** 2, (result.upper - result.fractions) ** 2
    both, below, above = (align(table, truth, panel=result.panel) for table in tables)
    types = both.truth.columns.difference([*both.missing, *both.extra] if partial else [])
    estimate, true = both.estimate[types], both.truth[types]
    if partial and len(types) > 1:
        true = true.mul(estimate.sum(axis=1) / true.sum(axis=1), axis=0)
    parts = true - estimate, below.estimate[types] ** 0.5, above.estimate[types] ** 0.5
    return np.array([part.to_numpy().ravel() for part in parts])


def _figures(parts: Sequence[np.ndarray]) -> Row:
    error, below, above = np.hstack(parts)
    needed = np.abs(error) / np.maximum(below, above).clip(1e-12)
    return {
        "Coverage": f"{((-below - 1e-9 <= error) & (error <= above + 1e-9)).mean():.0%}",
        "Width": f"{(below + above).mean():.2f}",
        "Excess": f"{1 / np.quantile(needed, 0.9):.2f}",
    }


def line(group: str, name: str, trials: Sequence[Trial]) -> Row:
    """Against cytometry the shares are of cells, and otherwise of mRNA."""
    parts = []
    for trial in trials:
        options = {"mrna_scaling": trial.partial}
        result = cellparts.deconvolve(trial.samples, panel_for(trial.source, "cove"), options=options)
        if result.lower is None:
            return {"Group": group, "Samples": name, "Coverage": "no intervals"}
        parts.append(_beside_the_truth(result, trial.truth, partial=trial.partial))
    return {"Group": group, "Samples": name} | _figures(parts)


def _stand_in(reference: str, present: str, other: str) -> Trial:
    """Blood and one other type are split between the panel and the samples, by accession number."""
    samples = cohort("methylation/cells_tissues")
    kinds = data_table("methylation/cells_tissues", "samples.csv")["group"].sort_index()
    early = kinds.groupby(kinds).cumcount() < kinds.groupby(kinds).transform("size") / 2
    common = kinds.isin(["blood_cells", other])

    def profiles(chosen: pd.Series) -> Reference:
        sheet = pd.DataFrame({"cell_type": kinds[chosen].replace(present, reference)})
        return Reference(
            values=samples.values[sheet.index], modality="methylation", sheet=sheet, name="cells"
        )

    source = profiles(common & early | (kinds == reference))
    pool = profiles(common & ~early | (kinds == present))
    return mixed(source, pool, compositions(sorted(source.labels.unique()), MIXTURES), 0)


def lines() -> Iterator[Row]:
    for group, name, trials in scoreboard_trials():
        if not isinstance(trials[0].source, str):
            yield line(group, name, trials)
    for group, reference, present, other in _STAND_INS:
        yield line(group, f"{present} on a panel with {reference}", [_stand_in(reference, present, other)])
    for name, samples, source, share in patients():
        result = cellparts.deconvolve(samples.take(share.index), panel_for(source, "cove"))
        tumour = tumour_type(result.fractions.columns)
        alone = {key: table[[tumour]] for key, table in result.tables.items() if tumour in table}
        parts = _beside_the_truth(replace(result, **alone), share.to_frame(tumour), partial=True)
        yield {"Group": "tuning", "Samples": f"Tumour share in {name}"} | _figures([parts])


if __name__ == "__main__":
    print(markdown(pd.DataFrame(sorted(lines(), key=lambda row: row["Group"] == "tuning"))))
