"""Real cohorts and panels for them, shared by the benchmarks of verdicts and of intervals."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from cellparts import Reference, Samples

from .data import cohort, data_table
from .scoreboard.sets import SETS, Source, Trial, by_reference
from .scoreboard.split import REPORTING, TUNING


def source_of(name: str) -> Source:
    """What a scoreboard set's first panel is built from."""
    return next(iter(SETS[name]())).source


def profiles_of(name: str) -> Reference:
    """The same, for a set whose source is individual profiles."""
    source = source_of(name)
    assert isinstance(source, Reference)
    return source


def patients() -> Iterator[tuple[str, Samples, Source, pd.Series]]:
    """Each cohort's name and samples, a reference with a tumour type, and the tumour shares from DNA.

    Methylation gets the carcinoma profiles, cut to the cohort's CpGs, and is judged by the tumour's share
    of the DNA where that is known. RNA gets the lung cells, and is judged by the share of the cells.
    """
    carcinoma, lung = profiles_of("titration"), source_of("melanoma")
    for name in ("tumours_breast", "tumours_colon", "tumours_kidney", "cohort_ovarian"):
        folder = f"methylation/{name}"
        samples, truth = cohort(folder), data_table(folder, "purity.csv")
        shared = carcinoma.values.loc[carcinoma.values.index.intersection(samples.values.index)]
        share = truth.get("dna_share", truth["purity"]).fillna(truth["purity"])
        yield folder, samples, replace(carcinoma, values=shared), share.dropna()
    for folder in ("rna/tumours_lung", "rna/tumours_ovarian"):
        yield folder, cohort(folder), lung, data_table(folder, "purity.csv")["purity"].dropna()


def scoreboard_trials() -> Iterator[tuple[str, str, list[Trial]]]:
    """Whether each set tunes or reports, its name with that of its reference, and its trials."""
    for group, names in (("tuning", TUNING), ("reporting", REPORTING)):
        for name in names:
            for reference, trials in by_reference(name):
                yield group, f"{name} ({reference})" if reference else name, trials
