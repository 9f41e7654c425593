"""Real cohorts and panels for them, shared by the benchmarks of verdicts and of intervals."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import pandas as pd

import cellparts
from cellparts import Reference, Samples

from .harness import real_data
from .scoreboard.sets import SETS, Source

METHYLATION_TUMOURS = ("tumours_breast", "tumours_colon", "tumours_kidney", "cohort_ovarian")
RNA_TUMOURS = ("tumours_lung", "tumours_ovarian")


class Patients(NamedTuple):
    """Tumours and normals, a reference with a tumour type, and each sample's tumour share from its DNA."""

    name: str
    samples: Samples
    source: Source
    tumour_share: pd.Series


def cohort(modality: str, name: str) -> Samples:
    """One real data set."""
    return cellparts.read_samples(next((real_data() / "data" / modality / name).glob("[be]*.csv.gz")))


def source_of(name: str) -> Source:
    """What a scoreboard set's first panel is built from."""
    return next(iter(SETS[name]())).source


def profiles_of(name: str) -> Reference:
    """The same, for a set whose source is individual profiles."""
    source = source_of(name)
    assert isinstance(source, Reference)
    return source


def patients() -> Iterator[Patients]:
    """Methylation on the carcinoma profiles, cut to each cohort's CpGs, and RNA on the lung cells."""
    carcinoma, lung = profiles_of("titration"), source_of("melanoma")
    for name in METHYLATION_TUMOURS:
        samples = cohort("methylation", name)
        shared = carcinoma.values.loc[carcinoma.values.index.intersection(samples.values.index)]
        yield Patients(
            f"methylation/{name}", samples, replace(carcinoma, values=shared), _share("methylation", name)
        )
    for name in RNA_TUMOURS:
        yield Patients(f"rna/{name}", cohort("rna", name), lung, _share("rna", name))


def markdown(rows: list[dict[str, object]]) -> str:
    """The rows as a table."""
    table = pd.DataFrame(rows).fillna("–").astype(str)
    lines = [list(table.columns), ["---"] * table.shape[1], *table.to_numpy().tolist()]
    return "\n".join("| " + " | ".join(line) + " |" for line in lines)


def _share(modality: str, name: str) -> pd.Series:
    """Methylation measures the tumour's share of DNA, where that is known, and RNA its share of cells."""
    truth = pd.read_csv(real_data() / "data" / modality / name / "purity.csv", index_col=0)
    has_dna = modality == "methylation" and "dna_share" in truth
    return (truth["dna_share"].fillna(truth["purity"]) if has_dna else truth["purity"]).dropna()
