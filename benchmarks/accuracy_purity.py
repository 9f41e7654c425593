"""DeMix on laboratory mixtures of known make-up: ``python -m benchmarks.accuracy_purity``."""

from collections.abc import Iterator

import pandas as pd

import cellparts
from cellparts.core.kernels.least_squares import least_squares
from cellparts.core.methods._cohort import shares
from cellparts.core.stats.metrics import bias, pearson, rmse

from .data import cohort, data_table


def rows() -> Iterator[dict[str, object]]:
    for name, tumours in (("mix_tumour_lines", ["H1092"]), ("mix_rat_tissues", ["Liver", "Brain", "Lung"])):
        samples = cohort(f"rna/{name}", with_sheet=True)
        truth, pure = data_table(f"rna/{name}", "truth.csv"), samples.sheet["group"] == "pure"
        mixtures = samples.take(pure.index[~pure])
        for tumour in tumours:
            own = pure & (truth[tumour] == 1)
            normals = samples.take(pure.index[pure & ~own])
            designs: dict[str, pd.DataFrame | None] = {"none": None}
            if own.any():
                alone = samples.values.loc[:, own]
                steady = normals.values.max(axis=1) < 1.3 * normals.values.min(axis=1)
                fold = (alone.mean(axis=1) / normals.values.mean(axis=1))[steady]
                designs["10"] = alone.loc[[*fold.nsmallest(5).index, *fold.nlargest(5).index]]
            for genes, known in designs.items():
                found = cellparts.purity(mixtures, normals, reference_genes=known, expression=False).shares
                pair = found["tumour"], truth[tumour][found.index]
                figures = {"r": pearson(*pair), "rmse": rmse(*pair), "bias": bias(*pair)}
                figures["bias with every profile known"] = _supervised_bias(samples, truth, pure, tumour)
                yield {
                    "set": name,
                    "tumour": tumour,
                    "reference genes": genes,
                    "samples": len(found),
                    **figures,
                }


def _supervised_bias(samples: cellparts.Samples, truth: pd.DataFrame, pure: pd.Series, tumour: str) -> float:
    """The bias left when pure tumour is given too, and genes count equally: it belongs to the data."""
    profiles = samples.values.loc[:, pure].T.groupby(truth.idxmax(axis=1)).mean().T
    if tumour not in profiles:
        return float("nan")
    mixtures, level = samples.values.loc[:, ~pure], profiles.mean(axis=1).to_numpy()
    found = shares(least_squares(profiles.to_numpy(), mixtures.to_numpy().T, weights=level**-2))
    return bias(found[:, profiles.columns.get_loc(tumour)], truth[tumour][mixtures.columns])


if __name__ == "__main__":
    print(pd.DataFrame(rows()).round(3).to_string(index=False))
