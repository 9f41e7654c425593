"""Error rates of the group and differential tests on two real blood cohorts.

    python -m benchmarks.accuracy_differential

Shuffled labels leave nothing to find, so whatever is found is false. Changes are then planted in one
cell type of the shuffled cases, to see whether they are found, and found there.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

import cellparts
from cellparts import Result, Samples

from .data import cohort, data_file, sorted_blood

SHUFFLES, PLANTINGS = 200, 10
PLANTED, CHANGE = 25, 0.3
BY_TYPE: dict[str, dict[str, Any]] = {
    "celldmc": {},
    "celldiff": {"method": "celldiff"},
    "celldmc, always robust": {"robust": True},
    "celldmc, unreliable kept": {"keep_unreliable": True},
    "celldmc, unreliable kept, ordinary errors": {"keep_unreliable": True, "robust": False},
}


def cohorts() -> Iterator[tuple[str, Samples, Result]]:
    """Each cohort, with its true labels under "label", and its estimated fractions."""
    panels = {
        "headneck": (cellparts.build_panel(sorted_blood(), assess=False), "group"),
        "arthritis": (data_file("methylation/cohort_blood_arthritis", "signature.csv"), "disease"),
    }
    for name, (panel, label) in panels.items():
        samples = cohort(f"methylation/cohort_blood_{name}", with_sheet=True)
        samples = replace(samples, sheet=samples.sheet.assign(label=samples.sheet[label]))
        yield name, samples, cellparts.deconvolve(samples, panel, "rpc")


def shuffled(samples: Samples, rng: np.random.Generator) -> Samples:
    return replace(
        samples, sheet=samples.sheet.assign(label=rng.permutation(samples.sheet["label"].to_numpy()))
    )


def false_positives(samples: Samples, result: Result) -> pd.DataFrame:
    """The share of p-values under each level, and of the lists that hold any finding."""
    rng, rows = np.random.default_rng(0), []
    for _ in range(SHUFFLES):
        null = shuffled(samples, rng)
        lists = [("groups", cellparts.compare_groups(result, "label", sheet=null.sheet).table)]
        lists += cellparts.differential(null, result, "label", method="adjusted").results.items()
        for name, options in BY_TYPE.items():
            found = cellparts.differential(null, result, "label", **options)
            lists += [(name, tests) for tests in found.results.values()]
        rows += [
            {
                "test": name,
                **{f"p < {level}": (tests["p"].dropna() < level).mean() for level in (0.05, 0.001)},
                "lists with any q < 0.05": (tests["q"] < 0.05).any(),
            }
            for name, tests in lists
        ]
    return pd.DataFrame(rows).groupby("test", sort=False).mean()


def planted(samples: Samples, result: Result) -> pd.DataFrame:
    """By the changed type: the share of CpGs called in it, also strongest in it, and called in another."""
    rng, rows, fractions = np.random.default_rng(1), [], result.fractions
    for cell_type in np.repeat(fractions.columns, PLANTINGS):
        null = shuffled(samples, rng)
        chosen = rng.choice(null.values.index, PLANTED, replace=False)
        sign = np.where(null.values.loc[chosen].mean(axis=1) < 0.5, 1, -1)
        case = null.sheet["label"] == null.sheet["label"].min()
        values = null.values.copy()
        change = np.outer(sign * CHANGE, case * fractions[cell_type])
        values.loc[chosen] = (values.loc[chosen] + change).clip(0, 1)
        for method in ("celldmc", "celldiff"):
            found = cellparts.differential(replace(null, values=values), result, "label", method=method)
            called = found.calls.loc[chosen] != 0
            strongest = pd.DataFrame(
                {name: tests["p"][chosen] for name, tests in found.results.items()}
            ).idxmin(axis=1)
            rows.append(
                {
                    "method": method,
                    "cell type": f"{cell_type} ({fractions[cell_type].mean():.0%})",
                    "called in it": called[cell_type].mean(),
                    "called and strongest in it": (called[cell_type] & (strongest == cell_type)).mean(),
                    "called in another": called.drop(columns=cell_type).any(axis=1).mean(),
                }
            )
    return pd.DataFrame(rows).groupby(["method", "cell type"]).mean()


if __name__ == "__main__":
    for title, blood, estimate in cohorts():
        print(f"\n{title}: {blood.values.shape[0]:,} CpGs × {blood.values.shape[1]} samples")
        spread = blood.values.std(axis=1).median()
        print(f"{estimate.unreliable.sum()} unreliable; median SD of a CpG {spread:.3f}")
        print(false_positives(blood, estimate).round(4).to_string())
        print(planted(blood, estimate).round(2).to_string())
